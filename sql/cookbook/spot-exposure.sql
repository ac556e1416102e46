-- Which workloads would lose pods if the spot nodes went?
SELECT p.namespace, p.workload_name AS workload,
  sum(n.is_spot) AS on_spot, count(*) AS pods
FROM pods p
JOIN nodes n ON n.name = p.node_name AND n.cluster = p.cluster
WHERE p.holds_resources = 1 AND p.is_daemon = 0
GROUP BY p.namespace, p.workload_kind, p.workload_name
HAVING on_spot > 0
ORDER BY on_spot / pods DESC, p.namespace, workload
