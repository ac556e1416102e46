-- Each node with what its pods reserve and what is left. Requested and free are NULL when the snapshot may lack some pods; -n never narrows them.
-- Reads: nodes, pods, snapshots
-- name VARCHAR: Name of the node
-- uid VARCHAR: Uid of the node
-- pool VARCHAR: Node pool
-- zone VARCHAR: Zone
-- instance_type VARCHAR: Machine type
-- compute_class VARCHAR: GKE compute class
-- is_spot INTEGER: 1 for a spot or preemptible node
-- is_ready INTEGER: 1 if the Ready condition is True
-- is_cordoned INTEGER: 1 if the node is marked unschedulable
-- is_schedulable INTEGER: 1 if the node is ready and not cordoned. Room on other nodes is of no use to new pods
-- cpu_alloc DOUBLE: Allocatable cores
-- gpu_alloc DOUBLE: Allocatable GPUs; NULL on a node that has none
-- mem_alloc DOUBLE: Allocatable bytes
-- pods_alloc BIGINT: Most pods that the node takes
-- cpu_eff DOUBLE: Cores that its pods reserve
-- gpu_eff DOUBLE: GPUs that its pods reserve
-- mem_eff DOUBLE: Bytes that its pods reserve
-- pods BIGINT: Pods that hold resources on it
-- cpu_free DOUBLE: Allocatable less reserved cores; negative on an overcommitted node
-- gpu_free DOUBLE: Allocatable less reserved GPUs
-- mem_free DOUBLE: Allocatable less reserved bytes
-- pods_free BIGINT: Pod slots left
-- cpu_room DOUBLE: Cores that new pods could take: cpu_free, but 0 on a node that is overcommitted or not schedulable. Its sum is capacity's free CPU
-- gpu_room DOUBLE: The same for GPUs
-- mem_room DOUBLE: The same for bytes
-- pods_room BIGINT: The same for pod slots
SELECT
  name, uid, pool, zone, instance_type, compute_class, is_spot, is_ready, is_cordoned, is_schedulable,
  cpu_alloc, gpu_alloc, mem_alloc, CAST(pods_alloc AS BIGINT) AS pods_alloc,
  known * cpu_eff AS cpu_eff, known * gpu_eff AS gpu_eff, known * mem_eff AS mem_eff, CAST(known * pods_eff AS BIGINT) AS pods,
  round(cpu_alloc - known * cpu_eff, 3) AS cpu_free,
  coalesce(gpu_alloc, 0) - known * gpu_eff AS gpu_free,
  mem_alloc - known * mem_eff AS mem_free,
  CAST(pods_alloc - known * pods_eff AS BIGINT) AS pods_free,
  known * cpu_room AS cpu_room, known * gpu_room AS gpu_room, known * mem_room AS mem_room, CAST(known * pods_room AS BIGINT) AS pods_room,
  cluster, snapshot_ts
FROM ({{template "node totals" .}}) totals
JOIN (SELECT cluster, snapshot_ts, nullif(has_all_pods, 0) AS known FROM snapshots) s USING (cluster, snapshot_ts)
