-- The namespaces that a snapshot shows to exist.
SELECT namespace FROM {{table "pods"}} WHERE namespace IS NOT NULL
UNION
SELECT name FROM {{table "namespaces"}}
ORDER BY 1
