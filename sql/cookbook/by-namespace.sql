-- How much does each namespace reserve?
SELECT namespace, count(*) AS pods,
  sum(cpu_eff) AS cores, to_size(sum(mem_eff)) AS memory, sum(gpu_eff) AS gpus
FROM pods
WHERE holds_resources = 1
GROUP BY namespace
ORDER BY cores DESC, namespace
