-- The {{.Top}} workloads of each node that take the largest share of its CPU, memory or GPUs.
SELECT p.node_name AS node, concat_ws('/', p.namespace, p.workload_name) AS workload,
  count(*) AS pods, sum(p.cpu_eff) AS cpu, sum(p.mem_eff) AS memory,
  greatest(sum(p.cpu_eff / nullif(n.cpu_alloc, 0)), sum(p.mem_eff / nullif(n.mem_alloc, 0)), sum(p.gpu_eff / nullif(n.gpu_alloc, 0))) AS share
FROM {{table "pods"}} p
JOIN {{table "nodes"}} n ON n.name = p.node_name
WHERE p.holds_resources = 1{{template "pod namespaces" .}}
GROUP BY p.node_name, p.namespace, p.workload_name
QUALIFY row_number() OVER (PARTITION BY p.node_name ORDER BY share DESC, p.namespace, p.workload_name) <= {{.Top}}
ORDER BY node, share DESC, workload
