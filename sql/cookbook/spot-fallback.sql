-- When did a compute class fall back from spot to on-demand?
-- Each node is matched with the priority of its class that it was made for.
SELECT to_utc(n.snapshot_ts) AS snapshot, n.cluster, n.compute_class AS class,
  count(*) FILTER (p.is_spot = 1) AS spot_nodes,
  count(*) FILTER (p.is_spot = 0) AS on_demand_nodes,
  count(*) FILTER (p.class_name IS NULL) AS unmatched_nodes
FROM history.nodes n
LEFT JOIN history.compute_class_priorities p
  ON p.cluster = n.cluster AND p.snapshot_ts = n.snapshot_ts
  AND p.class_name = n.compute_class AND p.priority_index = n.compute_class_priority
WHERE n.compute_class IS NOT NULL
GROUP BY n.snapshot_ts, n.cluster, n.compute_class
ORDER BY n.cluster, class, n.snapshot_ts
