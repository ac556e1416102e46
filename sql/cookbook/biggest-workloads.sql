-- Which workloads reserve the most memory?
SELECT namespace, workload_kind AS kind, workload_name AS workload, count(*) AS pods,
  to_size(sum(mem_eff)) AS memory, sum(cpu_eff) AS cores
FROM pods
WHERE holds_resources = 1
GROUP BY namespace, workload_kind, workload_name
ORDER BY sum(mem_eff) DESC, namespace, workload
LIMIT 20
