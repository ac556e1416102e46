-- How many {{if .Pending}}pending{{else}}unfinished{{end}} pods each snapshot has, if it has any.
SELECT snapshot_ts, count(*) AS "count"
FROM {{table "history.pods"}} p
WHERE (awaits_node = 1{{if not .Pending}} OR holds_resources = 1{{end}}){{template "pod namespaces" .}}
{{- with .Name}} AND {{quote .}} IN (name, workload_name){{end}}
GROUP BY snapshot_ts
