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
SELECT
  name, uid, pool, zone, instance_type, compute_class, is_spot, is_ready, is_cordoned, is_schedulable,
  cpu_alloc, gpu_alloc, mem_alloc, pods_alloc,
  millicores / 1000 AS cpu_eff, gpu_eff, mem_eff, pods,
  (round(cpu_alloc * 1000) - millicores) / 1000 AS cpu_free,
  coalesce(gpu_alloc, 0) - gpu_eff AS gpu_free,
  mem_alloc - mem_eff AS mem_free,
  pods_alloc - pods AS pods_free,
  cluster, snapshot_ts
FROM (
  SELECT
    n.name, n.uid, n.pool, n.zone, n.instance_type, n.compute_class, n.is_spot, n.is_ready, n.is_cordoned,
    CASE WHEN n.is_ready = 1 AND n.is_cordoned = 0 THEN 1 ELSE 0 END AS is_schedulable,
    n.cpu_alloc, n.gpu_alloc, n.mem_alloc, CAST(n.pods_alloc AS BIGINT) AS pods_alloc,
    CASE WHEN s.has_all_pods = 1 THEN coalesce(held.millicores, 0) END AS millicores,
    CASE WHEN s.has_all_pods = 1 THEN coalesce(held.gpus, 0) END AS gpu_eff,
    CASE WHEN s.has_all_pods = 1 THEN coalesce(held.bytes, 0) END AS mem_eff,
    CASE WHEN s.has_all_pods = 1 THEN coalesce(held.pods, 0) END AS pods,
    n.cluster, n.snapshot_ts
  FROM nodes n
  JOIN snapshots s ON s.cluster = n.cluster AND s.snapshot_ts = n.snapshot_ts
  LEFT JOIN (
    -- Whole millicores add exactly, so a full node has 0 free and not 4e-16.
    SELECT cluster, snapshot_ts, node_name, count(*) AS pods,
      sum(round(cpu_eff * 1000)) AS millicores, sum(gpu_eff) AS gpus, sum(mem_eff) AS bytes
    FROM pods
    WHERE holds_resources = 1
    GROUP BY cluster, snapshot_ts, node_name
  ) held ON held.cluster = n.cluster AND held.snapshot_ts = n.snapshot_ts AND held.node_name = n.name
) node
