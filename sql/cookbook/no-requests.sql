-- Which containers ask for no CPU or no memory?
-- Unless the pod has requests of its own, the scheduler takes them to need none.
SELECT p.namespace, p.workload_name AS workload, c.name AS container, count(*) AS pods,
  concat_ws(' and ', CASE WHEN c.cpu_req IS NULL THEN 'cpu' END,
    CASE WHEN c.mem_req IS NULL THEN 'memory' END) AS missing
FROM pods p
JOIN containers c ON c.pod_uid = p.uid AND c.cluster = p.cluster
WHERE p.holds_resources = 1 AND c.type IN ('regular', 'sidecar')
  AND (c.cpu_req IS NULL OR c.mem_req IS NULL)
GROUP BY p.namespace, p.workload_name, c.name, missing
ORDER BY pods DESC, p.namespace, workload, container
