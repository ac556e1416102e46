SELECT DISTINCT 'node' AS owner, key FROM {{table "history.node_labels"}}
UNION ALL
SELECT DISTINCT 'pod', key FROM {{table "history.pod_labels"}}
ORDER BY ALL
