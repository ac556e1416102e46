-- Demand in each snapshot: what bound pods reserve, and what pending ones ask for.
-- Sums may be too low where snapshots.has_all_pods is 0; kubesnap trend shows a gap there.
SELECT {{if .Clusters}}p.cluster, {{end}}p.snapshot_ts, p.awaits_node = 1 AS is_pending
{{- range $i, $by := .By}},
  {{.SQL}} AS group_{{$i}}
{{- end}}
{{- range .Resources}},
  sum({{.Request}}) AS {{.Key}}_eff
{{- end}}
FROM {{table "history.pods"}} p{{template "pod resource" .}}
WHERE p.holds_resources + p.awaits_node = 1{{template "pod namespaces" .}}
GROUP BY ALL
ORDER BY ALL
