{{- define "side"}}
  SELECT namespace, kind, name, declared.uid, spec, desired_replicas, ready_replicas, job_status, job_reason,
    coalesce(pods, 0) AS pods, coalesce(ready, 0) AS ready, coalesce(pending, 0) AS pending,
    coalesce(cpu, 0) AS cpu, coalesce(mem, 0) AS mem, coalesce(gpu, 0) AS gpu, containers{{if .HasAccelerators}}, accelerators{{end}}
  FROM (
    SELECT coalesce(p.namespace, '') AS namespace, p.workload_kind AS kind, p.workload_name AS name,
      round(sum(p.cpu_eff), 3) AS cpu, round(sum(p.mem_eff)) AS mem, sum(p.gpu_eff) AS gpu,
    {{template "replicas"}}
    FROM {{table (print .Prefix "pods")}} p
    WHERE {{if .Pods}}p.holds_resources + p.awaits_node = 1{{template "pod namespaces" .}}{{else}}false /* A snapshot lacks some. */{{end}}
    GROUP BY ALL
  ) running
  LEFT JOIN (
    SELECT pod_uid AS newest, {{template "containers"}} AS containers
    FROM {{table (print .Prefix "containers")}}
    WHERE pod_uid IN (
      SELECT arg_max(uid, (coalesce(creation_ts, 0), name)) FROM {{table (print .Prefix "pods")}}
      WHERE holds_resources + awaits_node = 1
      GROUP BY namespace, workload_kind, workload_name)
    GROUP BY ALL
  ) USING (newest)
{{- if .HasAccelerators}}
  LEFT JOIN (
    SELECT namespace, kind, name, map_from_entries(list_sort(list((resource, devices)))) AS accelerators
    FROM (
      SELECT coalesce(p.namespace, '') AS namespace, p.workload_kind AS kind, p.workload_name AS name, resource, sum(req) AS devices
      FROM {{table (print .Prefix "pods")}} p
      JOIN ({{template "pod resources" .Prefix}}) r ON r.pod_uid = p.uid
      WHERE p.holds_resources + p.awaits_node = 1 AND req > 0 AND {{template "is accelerator"}}
      GROUP BY ALL
    )
    GROUP BY ALL
  ) USING (namespace, kind, name)
{{- end}}
  FULL JOIN (
    SELECT coalesce(p.namespace, '') AS namespace, p.kind, p.name, p.uid, CAST(p.object->'spec' AS VARCHAR) AS spec,
      w.desired_replicas, w.ready_replicas
    FROM {{table (print .Prefix "objects")}} p
    LEFT JOIN {{table (print .Prefix "workloads")}} w USING (uid)
    WHERE {{with .Objects}}p.kind IN ({{quoteAll .}}){{else}}false{{end}}{{template "pod namespaces" .}}
      AND split_part(p.api_version, '/', 1) IN ('v1', 'apps', 'extensions', 'batch', 'autoscaling', 'policy', 'cloud.google.com')
    UNION ALL BY NAME
    SELECT coalesce(namespace, '') AS namespace, 'Job' AS kind, name, uid, status AS job_status, reason AS job_reason
    FROM {{table (print .Prefix "jobs")}} p
    WHERE {{if .Jobs}}(cronjob_name IS NULL OR status = 'Failed'){{template "pod namespaces" .}}{{else}}false{{end}}
  ) declared USING (namespace, kind, name)
{{end -}}
-- Workloads that differ, as they were and as they are: what each declares, and what its pods add up to.
WITH was AS ({{template "side" (.With "baseline.")}}), now AS ({{template "side" (.With "")}})
{{template "changed rows"}}
ORDER BY namespace, name, kind, side DESC
