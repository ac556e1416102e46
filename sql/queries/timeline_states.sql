-- Its state in each snapshot.
SELECT cluster, snapshot_ts,
{{- if eq .Table "pods"}} namespace, status, node_name, ready, restarts
{{- else if eq .Table "nodes"}} is_ready, is_cordoned, pool, zone, instance_type, is_spot, cpu_alloc, mem_alloc, gpu_alloc
{{- else if eq .Table "jobs"}} namespace, status, reason, succeeded_pods, failed_pods
{{- else}} namespace, revision, ready_replicas, desired_replicas
{{- end}}
FROM {{table (print "history." .Table)}} p
WHERE name = {{quote .Name}}{{if eq .Table "workloads"}} AND kind = {{quote .Kind.Name}}{{end}}{{template "pod namespaces" .}}
ORDER BY cluster, snapshot_ts
