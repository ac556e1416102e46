-- Each recorded stretch, with the seconds in it that lie in some gap.
SELECT r.cluster, r.snapshot_ts, r.start_ts, r.end_ts, r.changes, r.bytes, count(DISTINCT second) AS gap_seconds
FROM recordings r
LEFT JOIN (
  SELECT cluster, unnest(generate_series(start_ts, end_ts)) AS second FROM recording_gaps WHERE reason <> 'nothing was recorded'
) g ON g.cluster = r.cluster AND second BETWEEN r.start_ts AND r.end_ts
GROUP BY ALL
ORDER BY r.cluster, r.start_ts
