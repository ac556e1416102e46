-- Which workloads reserve far more CPU than they use?
-- It needs a snapshot with metrics, and compares only pods that were measured. Usage is one short sample: look at several snapshots before lowering a request.
SELECT p.namespace, p.workload_name AS workload, count(*) AS pods,
  sum(p.cpu_eff) AS reserved, round(sum(u.cpu_used), 3) AS used,
  round(sum(p.cpu_eff - u.cpu_used), 3) AS idle
FROM pods p
JOIN pod_usage u ON u.pod_uid = p.uid AND u.cluster = p.cluster
WHERE p.holds_resources = 1 AND u.cpu_used IS NOT NULL
GROUP BY p.namespace, p.workload_kind, p.workload_name
HAVING idle > 0
ORDER BY idle DESC, p.namespace, workload
LIMIT 20
