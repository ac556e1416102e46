SELECT resource FROM {{table "history.node_resources"}}
UNION
SELECT resource FROM {{table "history.pod_resources"}}
