-- Demand and capacity in each snapshot. Pods that await a node are in rows of their own.
-- Sums are too low where snapshots.has_all_pods is 0; kubesnap trend shows a gap there.
WITH held AS (
  SELECT {{if .Clusters}}p.cluster, {{end}}p.snapshot_ts, p.node_name
{{- range .Resources}}, sum({{.Request}}) AS {{.Key}}_eff{{end}}
  FROM {{table "history.pods"}} p{{template "pod resource" .}}
  WHERE p.holds_resources + p.awaits_node = 1
  GROUP BY ALL
)
SELECT {{if .Clusters}}cluster, {{end}}snapshot_ts, node_name IS NULL AS is_pending,
{{- range $i, $by := .By}}
  {{.SQL}} AS group_{{$i}},
{{- end}}
  count(n.name) AS nodes
{{- range .Resources}},
  sum(coalesce(n.{{.Key}}_alloc, 0)) AS {{.Key}}_alloc,
  sum(coalesce(held.{{.Key}}_eff, 0)) AS {{.Key}}_eff,
  sum(if(n.is_ready = 1 AND n.is_cordoned = 0, greatest(0, n.{{.Key}}_alloc - coalesce(held.{{.Key}}_eff, 0)), 0)) AS {{.Key}}_free
{{- end}}
FROM {{template "nodes" .}} n
FULL JOIN held USING ({{if .Clusters}}cluster, {{end}}snapshot_ts, node_name)
GROUP BY ALL
ORDER BY ALL
