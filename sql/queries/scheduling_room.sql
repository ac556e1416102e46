-- The scheduler's filters do not run in SQL. This is a start for your own: for
-- each workload, how many more of its pods the schedulable nodes have the CPU,
-- memory, GPUs and slots for, whatever their taints and labels.
WITH sizes AS (
  SELECT namespace, workload_kind, workload_name, count(*) FILTER (awaits_node = 1) AS pending,
    max(cpu_eff) AS cpu, max(mem_eff) AS mem, max(gpu_eff) AS gpu
  FROM pods
  WHERE is_daemon = 0 AND (holds_resources = 1 OR awaits_node = 1)
    AND ($name = '' OR $name IN (name, workload_name))
  GROUP BY ALL
  ORDER BY pending DESC, cpu DESC, namespace, workload_name
  LIMIT 20
)
SELECT sizes.*, (
  SELECT sum(greatest(0, floor(1e-9 + least(
    n.pods_free, n.cpu_free / nullif(cpu, 0), n.mem_free / nullif(mem, 0), coalesce(n.gpu_free, 0) / nullif(gpu, 0)))))
  FROM node_capacity AS n
  WHERE n.is_schedulable = 1 AND n.pods_free IS NOT NULL
) AS room_for
FROM sizes
ORDER BY pending DESC, room_for, namespace, workload_name
