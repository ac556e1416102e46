-- Each container, with its pod's namespace, workload, node and pool.
-- Reads: containers, pods, nodes
-- *
-- pod_name VARCHAR: Name of the pod
-- namespace VARCHAR: Its namespace
-- workload_kind VARCHAR: Kind of its top-level owner
-- workload_name VARCHAR: Name of that owner
-- holds_resources INTEGER: 1 if the pod is bound and has not finished
-- node_name VARCHAR: Its node
-- pool VARCHAR: That node's pool
-- zone VARCHAR: That node's zone
SELECT c.*, p.name AS pod_name, p.namespace, p.workload_kind, p.workload_name, p.holds_resources, p.node_name, n.pool, n.zone
FROM containers c
JOIN pods p ON p.uid = c.pod_uid AND p.cluster = c.cluster AND p.snapshot_ts = c.snapshot_ts
LEFT JOIN nodes n ON n.name = p.node_name AND n.cluster = p.cluster AND n.snapshot_ts = p.snapshot_ts
