-- What was OOM-killed?
-- Kubernetes remembers only each container's latest termination.
SELECT p.namespace, p.name AS pod, c.name AS container, to_size(c.mem_lim) AS memory_limit,
  c.restarts, to_utc(c.last_finish_ts) AS killed_at
FROM containers c
JOIN pods p ON p.uid = c.pod_uid AND p.cluster = c.cluster
WHERE c.last_reason = 'OOMKilled'
ORDER BY c.last_finish_ts DESC, p.namespace, pod, container
