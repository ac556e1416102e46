{{- /* Pieces that the queries of capacity, trend, diff and timeline share. */ -}}

{{- /* Adds r.req and r.lim to the pod p, if a resource without columns of its own is wanted. */ -}}
{{- define "pod resource"}}{{with .Resources.OtherName}}
  LEFT JOIN (SELECT * FROM {{table (print $.Prefix "pod_resources")}} WHERE resource = {{.}}) r
    ON r.pod_uid = p.uid AND r.cluster = p.cluster AND r.snapshot_ts = p.snapshot_ts
{{- end}}{{end -}}

{{- /* The nodes, with node_name to join pods by, and resource_alloc if it is wanted. */ -}}
{{- define "nodes" -}}
(SELECT n.*, n.name AS node_name{{if .Resources.OtherName}}, r.alloc AS resource_alloc{{end}} FROM {{table (print .Prefix "nodes")}} n
{{- with .Resources.OtherName}}
    LEFT JOIN (SELECT * FROM {{table (print $.Prefix "node_resources")}} WHERE resource = {{.}}) r
      ON r.node_uid = n.uid AND r.cluster = n.cluster AND r.snapshot_ts = n.snapshot_ts
{{- end}})
{{- end -}}

{{- /* For each node's uid, the taints that keep pods off it whatever its state. */ -}}
{{- define "barred"}}
  SELECT cluster, node_uid AS uid, list({{template "taint"}}) AS taints
  FROM {{table "node_taints"}}
  WHERE effect IN ('NoSchedule', 'NoExecute')
    AND key NOT IN {{template "state taints"}}
  GROUP BY ALL
{{end -}}

{{- /* Narrows the pod p to -n. */ -}}
{{- define "pod namespaces"}}{{with .Namespaces}} AND p.namespace IN ({{quoteAll .}}){{end}}{{end -}}

{{- /* Taints that only repeat that a node is cordoned or not ready. */ -}}
{{- define "state taints" -}}
('node.kubernetes.io/unschedulable', 'node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable')
{{- end -}}

{{- /* A taint as kubectl writes it. */ -}}
{{- define "taint"}}concat(key, '=' || value, ':', effect){{end -}}

{{- /* The rows of the CTEs was and now that the other lacks. */ -}}
{{- define "changed rows" -}}
SELECT 'before' AS side, * FROM (FROM was EXCEPT FROM now)
UNION ALL
SELECT 'after', * FROM (FROM now EXCEPT FROM was)
{{- end -}}

{{- /* What the unfinished pods p of a workload add up to. */ -}}
{{- define "replicas" -}}
count(*) AS pods, sum(p.awaits_node) AS pending,
    count(*) FILTER (p.holds_resources = 1 AND split_part(p.ready, '/', 1) = split_part(p.ready, '/', 2)) AS ready,
    arg_max(p.uid, (coalesce(p.creation_ts, 0), p.name)) AS newest
{{- end -}}

{{- /* The rows of containers as a list, regular ones first. */ -}}
{{- define "containers" -}}
list_sort(list({init: type <> 'regular', name: name, image: image,
      cpu_req: cpu_req, mem_req: mem_req, gpu_req: gpu_req, cpu_lim: cpu_lim, mem_lim: mem_lim}) FILTER (type <> 'ephemeral'))
{{- end -}}
