-- What the unfinished pods of each workload add up to in each snapshot.
WITH pod AS NOT MATERIALIZED (
  SELECT *, workload_kind AS kind FROM {{table (print .Prefix "pods")}} p
  WHERE holds_resources + awaits_node = 1{{template "pod namespaces" .}}
  {{- with .Name}} AND workload_name = {{quote .}} AND workload_kind = {{quote $.Kind.Name}}{{end}}
), sums AS (
  SELECT cluster, snapshot_ts, coalesce(namespace, '') AS namespace, kind, workload_name, count(*) AS "count", sum(awaits_node) AS pending,
    count(*) FILTER (holds_resources = 1 AND split_part(ready, '/', 1) = split_part(ready, '/', 2)) AS ready,
    round(sum(cpu_eff), 3) AS cpu, round(sum(mem_eff)) AS mem, sum(gpu_eff) AS gpu,
    arg_max(uid, (coalesce(creation_ts, 0), name)) AS newest
    {{- if .Name}}, array_to_string(list_sort(list_distinct(list(node_name))), ',') AS on_nodes{{end}}
  FROM pod
  GROUP BY ALL
)
SELECT * EXCLUDE (cluster, workload_name), workload_name AS name
FROM sums
{{- if not .Name}}
LEFT JOIN (
  SELECT cluster, snapshot_ts, pod_uid AS newest, CAST(to_json({containers: list_sort(list({init: type <> 'regular', name: name, image: image, resources: {
    requests: {cpu: cpu_req, memory: mem_req, "nvidia.com/gpu": gpu_req}, limits: {cpu: cpu_lim, memory: mem_lim} } }))}) AS VARCHAR) AS newest_spec
  FROM {{table (print .Prefix "containers")}}
  WHERE type <> 'ephemeral' AND pod_uid IN (SELECT newest FROM sums)
  GROUP BY ALL
) USING (cluster, snapshot_ts, newest)
LEFT JOIN (
  SELECT * EXCLUDE (resource, devices), map_from_entries(list((resource, devices))) AS accelerators
  FROM (
    SELECT cluster, snapshot_ts, coalesce(namespace, '') AS namespace, kind, workload_name, resource, sum(req) AS devices
    FROM pod JOIN (SELECT *, pod_uid AS uid FROM ({{template "pod resources" .Prefix}})) USING (cluster, snapshot_ts, uid)
    WHERE req > 0 AND {{template "is accelerator"}}
    GROUP BY ALL
  )
  GROUP BY ALL
) USING (cluster, snapshot_ts, namespace, kind, workload_name)
{{- end}}
