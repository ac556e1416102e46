-- Which containers have restarted since the snapshot before?
-- `--baseline` chooses another snapshot to count from.
SELECT p.namespace, p.name AS pod, c.name AS container,
  c.restarts - coalesce(was.restarts, 0) AS new_restarts, c.last_reason
FROM containers c
JOIN pods p ON p.uid = c.pod_uid AND p.cluster = c.cluster
LEFT JOIN baseline.containers was
  ON was.pod_uid = c.pod_uid AND was.name = c.name AND was.cluster = c.cluster
WHERE new_restarts > 0
ORDER BY new_restarts DESC, p.namespace, pod, container
