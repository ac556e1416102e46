-- Capacity by {{.By.Name}}. A figure is NULL where the snapshot may lack some pods.
WITH held AS (
  SELECT p.cluster, p.snapshot_ts, p.node_name
{{- range .Resources}},
    sum({{.Request}}) AS {{.Key}}_eff, sum({{.Limit}}) AS {{.Key}}_lim
{{- end}}
  FROM {{table "pods"}} p{{template "pod resource" .}}
  WHERE p.holds_resources = 1
  GROUP BY ALL
), barred AS ({{template "barred"}}), node AS (
  SELECT cluster, snapshot_ts, {{.By.SQL}} AS "group",
    n.name, n.is_ready, n.is_cordoned, n.is_ready * (1 - n.is_cordoned) AS is_schedulable, barred.taints,
    if(s.has_all_pods = 1, 1, NULL) AS known
{{- range .Resources}},
    coalesce(n.{{.Key}}_alloc, 0) AS {{.Key}}_alloc,
    known * coalesce(held.{{.Key}}_eff, 0) AS {{.Key}}_eff,
    known * coalesce(held.{{.Key}}_lim, 0) AS {{.Key}}_lim,
    known * greatest(0, {{.Round (printf "n.%s_alloc - coalesce(held.%[1]s_eff, 0)" .Key)}}) AS {{.Key}}_room
{{- end}}
{{- if has "node_usage"}},
    u.cpu_used, u.mem_used
{{- end}}
  FROM {{template "nodes" .}} n
  FULL JOIN held USING (cluster, snapshot_ts, node_name)
  JOIN snapshots s USING (cluster, snapshot_ts)
  LEFT JOIN barred USING (cluster, uid)
{{- if has "node_usage"}}
  LEFT JOIN node_usage u USING (cluster, snapshot_ts, node_name)
{{- end}}
)
SELECT cluster, snapshot_ts, "group",
  count(name) AS nodes,
  count(*) FILTER (is_schedulable = 1) AS nodes_schedulable,
  count(*) FILTER (is_schedulable = 1 AND taints IS NOT NULL) AS nodes_tainted,
  list_sort(list_distinct(flatten(list(taints)))) AS taints,
{{- range .Resources}}
  {{.Round (printf "sum(%s_alloc)" .Key)}} AS {{.Key}}_alloc,
  {{.Round (printf "sum(%s_eff)" .Key)}} AS {{.Key}}_eff,
{{- if ne .Key "pods"}}
  {{.Round (printf "sum(%s_lim)" .Key)}} AS {{.Key}}_lim,
{{- end}}
{{- if and .Metered (has "node_usage")}}
  sum({{.Key}}_used) AS {{.Key}}_used,
{{- end}}
  {{.Round (printf "sum(if(is_schedulable = 1, %s_room, 0) * known)" .Key)}} AS {{.Key}}_free,
  {{.Round (printf "sum(if(is_schedulable = 1 AND taints IS NULL, %s_room, 0) * known)" .Key)}} AS {{.Key}}_free_untainted,
  {{.Round (printf "sum(if(is_cordoned = 1, %s_room, 0) * known)" .Key)}} AS {{.Key}}_free_cordoned,
  {{.Round (printf "sum(if(is_cordoned = 0 AND is_ready = 0, %s_room, 0) * known)" .Key)}} AS {{.Key}}_free_not_ready,
{{- end}}
{{- if has "node_usage"}}
  count(*) FILTER (is_ready = 1 AND cpu_used IS NULL) AS unmeasured,
{{- end}}
  -- The largest slot is the room of one node: an untainted one if there is any.
  arg_max(
    [{node: name, tainted: taints IS NOT NULL{{range .Resources}}, {{.Key}}: {{.Key}}_room{{end}}}],
    ({{if ne .Slot.Key "mem"}}{{.Slot.Key}}_room > 0, {{end}}taints IS NULL, {{.Slot.Key}}_room, mem_room, cpu_room, name)
  ) FILTER (is_schedulable = 1 AND pods_room >= 1) AS slot
FROM node
GROUP BY ALL
ORDER BY cluster, "group"
