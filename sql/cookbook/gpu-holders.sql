-- Who holds the GPUs?
-- `gpus` counts devices of whatever the accelerator is: any vendor's GPUs, slices of them, or TPUs.
SELECT p.namespace, p.workload_name AS workload, n.gpu_type, sum(a.eff) AS gpus,
  to_age(max(p.snapshot_ts - p.creation_ts)) AS oldest_pod, a.accelerator
FROM pods p
JOIN pod_accelerators a ON a.pod_uid = p.uid AND a.cluster = p.cluster
LEFT JOIN nodes n ON n.name = p.node_name AND n.cluster = p.cluster
WHERE p.holds_resources = 1
GROUP BY p.namespace, p.workload_name, n.gpu_type, a.accelerator
ORDER BY gpus DESC, p.namespace, workload, a.accelerator
