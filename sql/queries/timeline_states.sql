-- Its state in a few words, in each snapshot.
SELECT cluster, snapshot_ts,
{{- if eq .Table "pods"}} namespace,
  [status, coalesce('on ' || node_name, 'on no node'), ready || ' ready', restarts || if(restarts = 1, ' restart', ' restarts')]
{{- else if eq .Table "nodes"}}
  [if(is_ready = 1, 'ready', 'not ready'), if(is_cordoned = 1, 'cordoned', 'not cordoned'), 'pool ' || pool, zone, instance_type,
    if(is_spot = 1, 'spot', NULL), to_cpu(cpu_alloc) || ' CPU', to_size(mem_alloc), CAST(nullif(gpu_alloc, 0) AS BIGINT) || ' GPU']
{{- else if eq .Table "jobs"}} namespace,
  [concat(status, ' (' || if(status = 'Failed', reason, NULL) || ')'), succeeded_pods || ' succeeded', failed_pods || ' failed']
{{- else}} namespace,
  ['revision ' || revision, ready_replicas || '/' || desired_replicas || ' ready']
{{- end}} AS facts
FROM {{table (print "history." .Table)}} p
WHERE name = {{quote .Name}}{{if eq .Table "workloads"}} AND kind = {{quote .Kind.Name}}{{end}}{{template "pod namespaces" .}}
ORDER BY cluster, snapshot_ts
