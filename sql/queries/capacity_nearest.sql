-- The snapshot nearest to a time in which the namespaces have unfinished pods.
SELECT snapshot_ts
FROM {{table "history.pods"}} p
WHERE holds_resources + awaits_node = 1{{template "pod namespaces" .}}
ORDER BY abs(snapshot_ts - {{.Time}}), snapshot_ts
LIMIT 1
