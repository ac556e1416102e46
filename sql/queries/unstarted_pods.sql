-- Pods that wait for a node, and those that have one but have not started.
SELECT namespace, name, uid, node_name, status, awaits_node, scheduler_message
FROM {{table "pods"}} p
WHERE (awaits_node = 1 OR (holds_resources = 1 AND phase = 'Pending')){{template "pod namespaces" .}}
ORDER BY namespace, name
