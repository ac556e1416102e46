{{- /* Pieces that several queries share. */ -}}

{{- /* Narrows p to Namespaces. */ -}}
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
