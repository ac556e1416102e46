-- What do DaemonSets cost?
SELECT namespace, workload_name AS daemonset, count(*) AS pods,
  sum(cpu_eff) AS cores, to_size(sum(mem_eff)) AS memory
FROM pods
WHERE holds_resources = 1 AND is_daemon = 1
GROUP BY namespace, workload_name
ORDER BY cores DESC, namespace, daemonset
