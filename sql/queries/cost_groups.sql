{{- define "cost totals"}}
  WITH default_rates AS ({{.Prices.Defaults.SQL}}), {{if .Recorded}}{{template "recorded cost inputs" .Recorded}}{{else}}{{template "cost inputs" "history."}}{{end}}
  SELECT cluster, snapshot_ts, charge, namespace, "group", item, priced_as, region, sum(COLUMNS('_part$|_default$|^volume_gib$'))
  FROM ({{template "cost lines" .}})
  GROUP BY ALL
{{end -}}

{{- /*
The data is a recorded span. Each state of a pod or a node counts for the part of the span that it lasted,
and so the span passes for the snapshot that its recording starts from.
*/ -}}
{{- define "recorded cost inputs"}}
  machines AS (
    SELECT cluster, snapshot_ts, name, arg_max(COLUMNS(['pool', 'zone', 'instance_type', 'compute_class', 'is_spot', 'capacity_type', 'labels']), sequence),
      sum(presence * coalesce(nullif(cpu_cap, 0), cpu_alloc, 0)) AS cpu, sum(presence * coalesce(nullif(mem_cap, 0), mem_alloc, 0)) AS mem,
      sum(presence * coalesce(a.gpu, 0)) AS gpu, sum(presence) AS presence
    FROM (SELECT *, {{template "presence" .}} FROM {{states "nodes"}})
    LEFT JOIN (SELECT sequence, node_uid AS uid, sum(alloc) AS gpu FROM {{states "node_resources"}} WHERE {{template "is accelerator"}} GROUP BY ALL) a USING (sequence, uid)
    WHERE presence > 0
    GROUP BY cluster, snapshot_ts, name
  ), tenants AS (
    -- The snapshot knows the owners that a pod alone does not tell.
    SELECT p.cluster, p.snapshot_ts, uid, p.namespace, coalesce(known.workload_kind, p.workload_kind) AS workload_kind, coalesce(known.workload_name, p.workload_name) AS workload_name,
      p.labels, p.node_name, presence * p.cpu_eff AS cpu, presence * p.mem_eff AS mem, presence * coalesce(a.gpu, 0) AS gpu
    FROM (SELECT *, {{template "presence" .}} FROM {{states "pods"}}) p
    LEFT JOIN (SELECT sequence, pod_uid AS uid, sum(req) AS gpu FROM {{states "pod_resources"}} WHERE {{template "is accelerator"}} GROUP BY ALL) a USING (sequence, uid)
    LEFT JOIN {{table "history.pods"}} known USING (uid)
    WHERE presence > 0 AND p.holds_resources = 1
  ), disks AS (SELECT '' AS storage_class, 0e0 AS volume_gib WHERE false)
{{- end -}}

{{- define "presence" -}}
if(change_type = 'deleted', 0, least({{.End}}, lead(change_ts) OVER (PARTITION BY uid ORDER BY sequence)) - greatest({{.Start}}, change_ts)) / ({{.End}} - {{.Start}}) AS presence
{{- end -}}

-- What each group costs in the hours that each snapshot stands for.
WITH default_rates AS ({{.Prices.Defaults.SQL}}), listed_prices AS ({{.Prices.SQL}}),
spans AS (
  SELECT unnest(from_json(text, '[{"cluster": "VARCHAR", "snapshot_ts": "BIGINT", "priced_at": "BIGINT", "node_seconds": "BIGINT", "volume_seconds": "BIGINT"}]'), max_depth := 2)
  FROM (VALUES ({{quote .SpansJSON}})) given (text)
), lines AS (
  SELECT cluster, priced_at, charge, "group", item, priced_as, region, {{with .Namespaces}}coalesce(namespace IN ({{quoteAll .}}), false){{else}}true{{end}} AS is_selected,
    sum(COLUMNS('_part$|_default$|^volume_gib$') * if(charge = 'volume', volume_seconds, node_seconds) / 3600)
  FROM {{if .Cached}}{{rollup "cost totals" .}}{{else}}({{template "cost totals" .}}){{end}} JOIN spans USING (cluster, snapshot_ts)
  GROUP BY ALL
)
SELECT cluster, "group", charge = 'idle' AS is_idle, is_selected, sum(cpu_cost) AS cpu, sum(mem_cost) AS memory, sum(gpu_cost) AS gpu, sum(volume_cost) AS volume,
  coalesce(sum(cpu_cost + mem_cost + gpu_cost + volume_cost) FILTER (listed IS NULL), 0) AS estimated,
  list(DISTINCT coalesce(item, '(none)')) FILTER (listed IS NULL AND cpu_cost + mem_cost + gpu_cost + volume_cost > 0) AS unpriced
FROM ({{template "priced lines"}})
GROUP BY ALL
