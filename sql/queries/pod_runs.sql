-- Each pod's time on its node, from the rows of pod_states: one for each time that it was seen there.
SELECT uid, namespace, name, node_name, workload_kind, workload_name, start_ts,
  greatest(start_ts, coalesce(ended_ts, last_recorded)) * if(end_reason IS NULL, NULL, 1) AS end_ts, end_reason,
  cpu_eff, mem_eff, gpu_eff, cluster, snapshot_ts
FROM (
  SELECT cluster, uid, min(snapshot_ts) AS snapshot_ts, min(bound_ts) AS start_ts, max(stretch_end) AS last_recorded,
    arg_max(COLUMNS(['namespace', 'name', 'node_name', 'workload_kind', 'workload_name', 'cpu_eff', 'mem_eff', 'gpu_eff']), (stretch_end, sequence)),
    min(change_ts) FILTER (sequence > 0 AND (change_type = 'deleted' OR holds_resources = 0)) AS ended_ts,
    CASE
      WHEN bool_or(sequence > 0 AND holds_resources = 0) THEN 'finished'
      WHEN ended_ts IS NOT NULL THEN 'deleted'
      WHEN bool_or(holds_resources = 0) OR max(stretch_end) < max(journal_end) THEN 'unrecorded'
    END AS end_reason,
    max(stretch_end) FILTER (holds_resources = 1) AS held_until
  FROM pod_states
  GROUP BY cluster, uid
  HAVING held_until IS NOT NULL
)
