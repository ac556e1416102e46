-- The pods of each workload, with what sets them apart: all, or only those that await a node.
SELECT namespace, workload_kind, workload_name, is_daemon, if(node_name IS NULL, scheduler_message, NULL) AS message,
  list(name) AS names, list(uid) AS uids, list(node_name) AS node_names, list(coalesce(creation_ts, 0)) AS created
FROM {{table "pods"}}{{if .}}
WHERE awaits_node = 1{{end}}
GROUP BY ALL
