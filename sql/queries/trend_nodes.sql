{{- /* Nodes that no grouping tells apart share a row, under the name of one of them. */ -}}
{{- define "totals of like nodes"}}
  SELECT cluster, snapshot_ts, node_name IS NULL AS is_pending, name IS NULL AS is_unknown, min(name) AS name, CAST(coalesce(sum(members), 0) AS BIGINT) AS nodes,
    {{if eq .By.Name "node"}}node_name, {{else if .NodeLabel}}label, {{end}}pool, zone, instance_type, compute_class, is_spot, capacity_type
{{- range .Resources}},
    sum(coalesce({{.Key}}_alloc, 0)) AS {{.Key}}_alloc, sum({{.Key}}_eff) AS {{.Key}}_eff, sum({{.Key}}_room) AS {{.Key}}_room
{{- end}}
  FROM ({{template "node totals" .}})
  GROUP BY ALL
{{end -}}
-- Demand and capacity in each snapshot. Pods that await a node are in rows of their own.
-- Sums are too low where snapshots.has_all_pods is 0; kubesnap trend shows a gap there.
SELECT cluster, snapshot_ts, is_pending, {{.By.SQL}} AS "group", CAST(sum(nodes) AS BIGINT) AS nodes
{{- range .Resources}},
  sum({{.Key}}_alloc) AS {{.Key}}_alloc, sum({{.Key}}_eff) AS {{.Key}}_eff, sum({{.Key}}_room) AS {{.Key}}_free
{{- end}}
FROM {{rollup "totals of like nodes" .Rollup}} n
GROUP BY ALL
ORDER BY ALL
