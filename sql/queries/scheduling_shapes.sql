-- The rest of those pods, with replicas in one row, so that a simulation decodes them once.
SELECT namespace, shape::VARCHAR AS shape, circumstances::VARCHAR AS circumstances, list(name) AS names, list(coalesce(start_ts, 0)) AS started
FROM {{table "pod_shapes"}} s{{if .}}
WHERE name IN (SELECT name FROM {{table "pods"}} WHERE awaits_node = 1){{end}}
GROUP BY namespace, s.shape, s.circumstances
