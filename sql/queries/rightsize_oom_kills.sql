-- The containers that some snapshot shows as killed for their memory.
SELECT DISTINCT p.namespace, p.workload_kind, p.workload_name, c.name AS container
FROM {{table "history.containers"}} c JOIN {{table "history.pods"}} p ON p.uid = c.pod_uid AND p.snapshot_ts = c.snapshot_ts
WHERE c.last_reason = 'OOMKilled'
