-- How much does each namespace reserve?
SELECT namespace, count(*) AS pods,
  sum(cpu_eff) AS cores, to_size(sum(mem_eff)) AS memory, sum(gpu_eff) AS gpus,
  (SELECT string_agg(concat(devices::BIGINT, ' ', accelerator), ', ' ORDER BY accelerator)
    FROM (SELECT accelerator, sum(eff) AS devices FROM pod_accelerators a WHERE a.node_name IS NOT NULL AND a.namespace = p.namespace GROUP BY accelerator)) AS accelerators
FROM pods p
WHERE holds_resources = 1
GROUP BY namespace
ORDER BY cores DESC, namespace
