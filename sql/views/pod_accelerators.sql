-- One row per accelerator that an unfinished pod holds or waits for.
-- Reads: pods, pod_resources, devices, device_classes, device_allocations, device_requests, pod_resource_claims
-- pod_uid VARCHAR: The pod, as in pods.uid
-- namespace VARCHAR: Its namespace
-- workload_kind VARCHAR: Kind of its top-level owner
-- workload_name VARCHAR: Name of that owner
-- node_name VARCHAR: Its node; NULL while it awaits one
-- accelerator VARCHAR: As in node_accelerators
-- eff DOUBLE: Devices that it reserves or asks for. A claim that several pods share counts for one of them
SELECT p.uid AS pod_uid, p.namespace, p.workload_kind, p.workload_name, p.node_name, r.resource AS accelerator, r.req AS eff, p.cluster, p.snapshot_ts
FROM pods p
JOIN ({{template "pod resources" ""}}) r ON r.pod_uid = p.uid AND r.cluster = p.cluster AND r.snapshot_ts = p.snapshot_ts
WHERE (p.holds_resources = 1 OR p.awaits_node = 1) AND r.req > 0 AND {{template "is accelerator"}}
