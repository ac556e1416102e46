{{- /* Pieces that several queries share. */ -}}

{{- /* These allow for a row of a condensed table, which stands for several nodes or pods. Their data is the row's name. */ -}}
{{- define "count"}}{{if eq (members .) "1"}}count(*){{else}}CAST(sum({{members .}}) AS BIGINT){{end}}{{end -}}
{{- define "times members"}}{{if ne (members .) "1"}} * {{members .}}{{end}}{{end -}}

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

{{- /* Whether the pod p belongs to an object, which has a Kind and a Name. */ -}}
{{- define "is pod of" -}}
{{- if eq .Kind "Node"}}p.node_name = {{quote .Name}}
{{- else if eq .Kind "Pod"}}p.name = {{quote .Name}}
{{- else if eq .Kind "Service"}}p.uid IN (SELECT pod_uid FROM {{table "service_pods"}} JOIN {{table "services"}} s ON s.uid = service_uid WHERE s.name = {{quote .Name}})
{{- else if eq .Kind "Job"}}(p.workload_kind = 'Job' AND p.workload_name = {{quote .Name}} OR coalesce(p.labels['batch.kubernetes.io/job-name'], p.labels['job-name']) = {{quote .Name}})
{{- else if eq .Kind "ReplicaSet"}}{{quote .Name}} = if(p.workload_kind = 'ReplicaSet', p.workload_name, p.workload_name || '-' || coalesce(p.labels['pod-template-hash'], p.labels['rollouts-pod-template-hash']))
{{- else}}p.workload_kind = {{quote .Kind}} AND p.workload_name = {{quote .Name}}
{{- end}}{{template "pod namespaces" .}}
{{- end -}}
