-- One row per accelerator that a node offers: GPUs of any vendor, their slices, TPUs and devices served through DRA. Reserved and free are NULL when the snapshot may be missing some pods.
-- Reads: nodes, node_resources, pods, pod_resources, snapshots, devices, device_classes, device_allocations, device_requests, pod_resource_claims
-- node_name VARCHAR: Name of the node
-- pool VARCHAR: Its node pool
-- accelerator VARCHAR: Name of the extended resource or, if none stands for it, of the DRA driver
-- is_schedulable INTEGER: 1 if the node is ready and not cordoned
-- alloc DOUBLE: Devices that pods may have
-- eff DOUBLE: Devices that its pods reserve
-- free DOUBLE: The rest; negative if the node has lost some that pods hold
SELECT n.name AS node_name, n.pool, o.resource AS accelerator, CASE WHEN n.is_ready = 1 AND n.is_cordoned = 0 THEN 1 ELSE 0 END AS is_schedulable,
  o.alloc, known * coalesce(held.eff, 0) AS eff, o.alloc - known * coalesce(held.eff, 0) AS free, n.cluster, n.snapshot_ts
FROM nodes n
JOIN (SELECT * FROM ({{template "node resources" ""}}) r WHERE alloc > 0 AND {{template "is accelerator"}}) o
  ON o.node_uid = n.uid AND o.cluster = n.cluster AND o.snapshot_ts = n.snapshot_ts
JOIN (SELECT cluster, snapshot_ts, nullif(has_all_pods, 0) AS known FROM snapshots) s ON s.cluster = n.cluster AND s.snapshot_ts = n.snapshot_ts
LEFT JOIN (
  SELECT p.cluster, p.snapshot_ts, p.node_name, r.resource, sum(r.req) AS eff
  FROM pods p
  JOIN ({{template "pod resources" ""}}) r ON r.pod_uid = p.uid AND r.cluster = p.cluster AND r.snapshot_ts = p.snapshot_ts
  WHERE p.holds_resources = 1
  GROUP BY p.cluster, p.snapshot_ts, p.node_name, r.resource
) held ON held.node_name = n.name AND held.resource = o.resource AND held.cluster = n.cluster AND held.snapshot_ts = n.snapshot_ts
