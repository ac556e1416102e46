-- What is waiting for a node, and for how long?
-- `kubesnap why-pending` says why.
SELECT namespace, workload_name AS workload, count(*) AS pods,
  sum(cpu_eff) AS cores, to_size(sum(mem_eff)) AS memory, sum(gpu_eff) AS gpus,
  to_age(max(snapshot_ts - creation_ts)) AS longest_wait,
  (SELECT string_agg(concat(devices::BIGINT, ' ', accelerator), ', ' ORDER BY accelerator)
    FROM (SELECT accelerator, sum(eff) AS devices FROM pod_accelerators a WHERE a.node_name IS NULL
      AND (a.namespace, a.workload_kind, a.workload_name) = (p.namespace, p.workload_kind, p.workload_name) GROUP BY accelerator)) AS accelerators
FROM pods p
WHERE awaits_node = 1
GROUP BY namespace, workload_kind, workload_name
ORDER BY min(creation_ts), namespace, workload
