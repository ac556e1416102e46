-- Each pod, with the groups that its node is in. Those are NULL for a pod that has no node in the snapshot.
-- Reads: pods, nodes
-- *
-- pool VARCHAR: Node pool
-- zone VARCHAR: Zone
-- instance_type VARCHAR: Machine type
-- is_spot INTEGER: 1 on a spot or preemptible node
-- capacity_type VARCHAR: spot, reserved or on-demand
SELECT p.*, n.pool, n.zone, n.instance_type, n.is_spot, n.capacity_type
FROM pods p
LEFT JOIN nodes n ON n.name = p.node_name AND n.cluster = p.cluster AND n.snapshot_ts = p.snapshot_ts
