-- The pods of each snapshot. kubesnap reads the status of a troubled one whenever its digest changes.
SELECT snapshot_ts, namespace, name, uid, coalesce(creation_ts, 0) AS creation_ts, workload_kind, workload_name,
  CAST(hash(creation_ts, status, ready, restarts, node_name, cpu_eff, mem_eff, scheduler_message) >> 1 AS BIGINT) AS digest,
{{- if .Name}} true{{else}}
  node_name IS NULL OR status NOT IN ('Running', 'Completed') OR uid IN (
    SELECT pod_uid FROM {{table (print .Prefix "containers")}} WHERE restarts > 0 OR last_exit_code <> 0 OR last_reason = 'OOMKilled')
{{- end}} AS is_troubled
FROM {{table (print .Prefix "pods")}} p
WHERE {{if not .Name}}true{{else if .MayOwnPods}}workload_name = {{quote .Name}} AND workload_kind = {{quote .Kind.Name}}
{{- else}}name = {{quote .Name}}{{end}}{{template "pod namespaces" .}}
{{- if .NetOnly}}
  AND (is_troubled OR name IN (SELECT object_name FROM {{table (print .Prefix "events")}}))
{{- end}}
