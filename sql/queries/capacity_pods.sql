-- Requests by {{.By.Name}}. Finished pods count for nothing.
SELECT p.cluster, p.snapshot_ts, {{.By.SQL}} AS "group", count(DISTINCT p.node_name) AS nodes
{{- range .Resources}},
  sum(p.holds_resources * {{template "request" .}}) AS {{.Key}}_eff,
{{- if ne .Key "pods"}}
  sum(p.holds_resources * {{template "limit" .}}) AS {{.Key}}_lim,
{{- end}}
{{- if and .Metered (has "pod_usage")}}
  sum(u.{{.Key}}_used) AS {{.Key}}_used,
{{- end}}
  sum(p.awaits_node * {{template "request" .}}) AS {{.Key}}_pending
{{- end}}
{{- if has "pod_usage"}},
  count(*) FILTER (p.phase = 'Running' AND u.cpu_used IS NULL) AS unmeasured
{{- end}}
FROM {{template "pods" .}}
{{- if has "pod_usage"}}
LEFT JOIN {{table "pod_usage"}} u ON u.cluster = p.cluster AND u.pod_uid = p.uid
{{- end}}
WHERE ({{if not .OnlyPending}}p.holds_resources = 1 OR {{end}}p.awaits_node = 1){{template "pod namespaces" .}}
GROUP BY ALL
ORDER BY p.cluster, "group"
