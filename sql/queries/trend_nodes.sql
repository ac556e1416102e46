-- Demand and capacity in each snapshot. Pods that await a node are in rows of their own.
-- Sums are too low where snapshots.has_all_pods is 0; kubesnap trend shows a gap there.
SELECT cluster, snapshot_ts, node_name IS NULL AS is_pending, {{.By.SQL}} AS "group", count(name) AS nodes
{{- range .Resources}},
  sum(coalesce({{.Key}}_alloc, 0)) AS {{.Key}}_alloc, sum({{.Key}}_eff) AS {{.Key}}_eff, sum({{.Key}}_room) AS {{.Key}}_free
{{- end}}
FROM {{rollup "node totals" .Rollup}} n
GROUP BY ALL
ORDER BY ALL
