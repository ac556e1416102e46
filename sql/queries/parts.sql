{{- /* Pieces that several queries share. */ -}}

{{- /* Narrows p to Namespaces. */ -}}
{{- define "pod namespaces"}}{{with .Namespaces}} AND p.namespace IN ({{quoteAll .}}){{end}}{{end -}}

{{- /* Taints that only repeat that a node is cordoned or not ready. */ -}}
{{- define "state taints" -}}
('node.kubernetes.io/unschedulable', 'node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable')
{{- end -}}

{{- /* A taint as kubectl writes it. */ -}}
{{- define "taint"}}concat(key, '=' || value, ':', effect){{end -}}

{{- /* The columns of nodes that diff and timeline compare. */ -}}
{{- define "node description" -}}
name, pool, zone, instance_type, is_spot, compute_class, coalesce(compute_class_priority, -1) AS compute_class_priority,
  kubelet_version, coalesce(cpu_alloc, 0) AS cpu, coalesce(mem_alloc, 0) AS mem, coalesce(gpu_alloc, 0) AS gpu
{{- end -}}
