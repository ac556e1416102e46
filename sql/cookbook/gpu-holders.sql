-- Who holds the GPUs?
-- For TPUs and other vendors' devices, join `pod_resources` instead.
SELECT p.namespace, p.workload_name AS workload, n.gpu_type, sum(p.gpu_eff) AS gpus,
  to_age(max(p.snapshot_ts - p.creation_ts)) AS oldest_pod
FROM pods p
LEFT JOIN nodes n ON n.name = p.node_name AND n.cluster = p.cluster
WHERE p.holds_resources = 1 AND p.gpu_eff > 0
GROUP BY p.namespace, p.workload_name, n.gpu_type
ORDER BY gpus DESC, p.namespace, workload
