{{- define "pod totals"}}
  SELECT p.cluster, p.snapshot_ts, p.namespace, p.awaits_node = 1 AS is_pending, {{.By.SQL}} AS "group"
{{- range .Resources}}, CAST(sum({{template "request" .}}) AS DOUBLE) AS {{.Key}}_eff{{end}}
  FROM {{template "pods" .}}
  WHERE p.holds_resources = 1 OR p.awaits_node = 1
  GROUP BY ALL
{{end -}}
-- Demand in each snapshot: what bound pods reserve, and what pending ones ask for.
-- Sums may be too low where snapshots.has_all_pods is 0; kubesnap trend shows a gap there.
SELECT cluster, snapshot_ts, is_pending, "group"{{range .Resources}}, sum({{.Key}}_eff) AS {{.Key}}_eff{{end}}
FROM {{rollup "pod totals" .Rollup}} p
WHERE true{{template "pod namespaces" .}}
GROUP BY ALL
ORDER BY ALL
