-- How has demand grown, snapshot by snapshot?
-- Demand counts waiting pods too, so it does not stop growing when the cluster is full. `--since` and `--until` bound the period.
SELECT to_utc(snapshot_ts) AS snapshot, cluster, count(*) AS pods, sum(awaits_node) AS waiting,
  sum(cpu_eff) AS cores, to_size(sum(mem_eff)) AS memory
FROM history.pods
WHERE holds_resources = 1 OR awaits_node = 1
GROUP BY cluster, snapshot_ts
ORDER BY cluster, snapshot_ts
