-- Requests by {{.By.Name}}. Finished pods count for nothing.
WITH pod AS (
  SELECT p.cluster, p.snapshot_ts, {{.By.SQL}} AS "group", p.node_name, p.holds_resources, p.awaits_node
{{- range .Resources}},
    {{.Request}} AS {{.Key}}_eff, {{.Limit}} AS {{.Key}}_lim
{{- end}}
{{- if has "pod_usage"}},
    u.cpu_used, u.mem_used, p.phase
{{- end}}
  FROM {{table "pods"}} p{{template "pod resource" .}}
{{- if has "pod_usage"}}
  LEFT JOIN pod_usage u ON u.cluster = p.cluster AND u.pod_uid = p.uid
{{- end}}
  WHERE (p.holds_resources = 1 OR p.awaits_node = 1){{template "pod namespaces" .}}
)
SELECT cluster, snapshot_ts, "group", count(DISTINCT node_name) AS nodes
{{- range .Resources}},
  {{.Round (printf "sum(holds_resources * %s_eff)" .Key)}} AS {{.Key}}_eff,
{{- if ne .Key "pods"}}
  {{.Round (printf "sum(holds_resources * %s_lim)" .Key)}} AS {{.Key}}_lim,
{{- end}}
{{- if and .Metered (has "pod_usage")}}
  sum({{.Key}}_used) AS {{.Key}}_used,
{{- end}}
  {{.Round (printf "sum(awaits_node * %s_eff)" .Key)}} AS {{.Key}}_pending
{{- end}}
{{- if has "pod_usage"}},
  count(*) FILTER (phase = 'Running' AND cpu_used IS NULL) AS unmeasured
{{- end}}
FROM pod
GROUP BY ALL
ORDER BY cluster, "group"
