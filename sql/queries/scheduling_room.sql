-- The scheduler's filters do not run in SQL. This is a start for your own: for
-- each workload, how many more of its pods the schedulable nodes have the CPU,
-- memory, GPUs and slots for, whatever their taints and labels.
WITH sizes AS (
  SELECT namespace, workload_kind, workload_name, count(*) FILTER (awaits_node = 1) AS pending,
    max(cpu_eff) AS cpu, max(mem_eff) AS mem, max(gpu_eff) AS gpu
  FROM {{table "pods"}}
  WHERE is_daemon = 0 AND (holds_resources = 1 OR awaits_node = 1){{with .Name}} AND {{quote .}} IN (name, workload_name){{end}}
  GROUP BY ALL
  ORDER BY pending DESC, cpu DESC, namespace, workload_name
  LIMIT 20
)
SELECT sizes.*, (
  SELECT sum(floor(1e-9 + least(n.pods_room, n.cpu_room / nullif(cpu, 0), n.mem_room / nullif(mem, 0), n.gpu_room / nullif(gpu, 0))))
  FROM node_capacity AS n
  WHERE n.pods_room IS NOT NULL
) AS room_for
FROM sizes
ORDER BY pending DESC, room_for, namespace, workload_name
