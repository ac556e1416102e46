{{- /*
The one definition of what is requested and what is left on a node, in SQL that Spark and Trino take too.
Its data has Resources, Prefix, NodeLabel and NamespaceLabel (keys, or ""), InDetail (add uids and limits) and Join: with FULL,
pods that await a node, or name one that the snapshot lacks, get rows that have no name.
*/ -}}
{{- define "node totals"}}
  SELECT cluster, snapshot_ts, node_name, n.name,{{if .InDetail}} n.uid,{{else}} n.members,{{end}}{{if .NodeLabel}} n.label,{{end}}
    n.pool, n.zone, n.instance_type, n.compute_class, n.is_spot, n.capacity_type, n.is_ready, n.is_cordoned, n.is_schedulable
{{- range .Resources}},
    n.{{.Key}}_alloc, coalesce(held.{{.Key}}_eff, 0) AS {{.Key}}_eff,
{{- if $.InDetail}} coalesce(held.{{.Key}}_lim, 0) AS {{.Key}}_lim,
    {{template "unrequested" .}} AS {{.Key}}_unrequested,
{{- end}}
    CASE WHEN n.is_schedulable = 1 THEN {{template "unrequested" .}} ELSE 0 END AS {{.Key}}_room
{{- end}}
  FROM (
    SELECT n.cluster, n.snapshot_ts, n.name AS node_name, n.name,{{if .InDetail}} n.uid,{{else}} {{members "n"}} AS members,{{end}}
{{- with .NodeLabel}} n.labels[{{quote .}}] AS label,{{end}}
      n.pool, n.zone, n.instance_type, n.compute_class, n.is_spot, n.capacity_type, n.is_ready, n.is_cordoned,
      CASE WHEN n.is_ready = 1 AND n.is_cordoned = 0 THEN 1 ELSE 0 END AS is_schedulable
{{- range .Resources}}, {{if .Other}}{{.Key}}.alloc{{else}}n.{{.Key}}_alloc{{end}}{{template "times members" "n"}} AS {{.Key}}_alloc{{end}}
    FROM {{table (print .Prefix "nodes")}} n
{{- range .Resources}}{{if .Other}}
    LEFT JOIN (SELECT * FROM ({{template "node resources" $.Prefix}}) WHERE resource = {{quote .Name}}) {{.Key}}
      ON {{.Key}}.node_uid = n.uid AND {{.Key}}.cluster = n.cluster AND {{.Key}}.snapshot_ts = n.snapshot_ts
{{- end}}{{end}}
  ) n
  {{.Join}} JOIN (
    SELECT p.cluster, p.snapshot_ts, p.node_name
{{- range .Resources}},
{{- if eq .Key "pods"}}
      {{template "count" "p"}} AS pods_eff{{if $.InDetail}}, 0 AS pods_lim{{end}}
{{- else}}
      round(sum({{template "request" .}}), 3) AS {{.Key}}_eff
{{- if $.InDetail}}, round(sum({{template "limit" .}}), 3) AS {{.Key}}_lim{{end}}
{{- end}}
{{- end}}
    FROM {{template "pods" .}}
    WHERE p.holds_resources = 1 OR p.awaits_node = 1
    GROUP BY p.cluster, p.snapshot_ts, p.node_name
  ) held USING (cluster, snapshot_ts, node_name)
{{end -}}

{{- /* Amounts come in thousandths, so rounding leaves a full node 0 and not 4e-16. An overcommitted one has 0 too. */ -}}
{{- define "unrequested" -}}
greatest(0, round(coalesce(n.{{.Key}}_alloc, 0) - coalesce(held.{{.Key}}_eff, 0), 3))
{{- end -}}

{{- /* The pods p, joined to what they ask of each resource that has no columns of its own. */ -}}
{{- define "pods"}}{{table (print .Prefix "pods")}} p
{{- range .Resources}}{{if .Other}}
    LEFT JOIN (SELECT * FROM ({{template "pod resources" $.Prefix}}) WHERE resource = {{quote .Name}}) {{.Key}}
      ON {{.Key}}.pod_uid = p.uid AND {{.Key}}.cluster = p.cluster AND {{.Key}}.snapshot_ts = p.snapshot_ts
{{- end}}{{end}}{{template "namespace label" .}}
{{- end -}}

{{- /* Joins p to its namespace ns, if the data has a NamespaceLabel. */ -}}
{{- define "namespace label"}}{{with .NamespaceLabel}}
    LEFT JOIN (SELECT cluster AS of_cluster, snapshot_ts AS of_snapshot, name AS of_namespace, labels[{{quote .}}] AS namespace_label FROM {{table (print $.Prefix "namespaces")}}) ns
      ON ns.of_namespace = p.namespace AND ns.of_cluster = p.cluster AND ns.of_snapshot = p.snapshot_ts
{{- end}}{{end -}}

{{- /* What the pod p reserves of a resource, and its limit. */ -}}
{{- define "request"}}{{if eq .Key "pods"}}{{members "p"}}{{else if .Other}}coalesce({{.Key}}.req, 0){{else}}p.{{.Key}}_eff{{end}}{{end -}}
{{- define "limit"}}{{if eq .Key "pods"}}0{{else if .Other}}coalesce({{.Key}}.lim, 0){{else}}p.{{.Key}}_eff_lim{{end}}{{end -}}
