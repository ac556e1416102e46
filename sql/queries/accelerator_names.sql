{{- define "accelerator names"}}
  SELECT DISTINCT cluster, snapshot_ts, resource, false AS is_served_by_dra
  FROM (
    SELECT cluster, snapshot_ts, resource FROM {{table "history.node_resources"}} WHERE alloc > 0
    UNION
    SELECT cluster, snapshot_ts, resource FROM ({{template "pod resources" "history."}}) GROUP BY ALL HAVING max(req) > 0
  )
  WHERE {{template "is accelerator"}}
{{- if has "history.devices" "history.device_allocations"}}
  UNION
  SELECT cluster, snapshot_ts, resource, true FROM ({{template "devices" "history."}}) WHERE node_name IS NOT NULL AND {{template "is accelerator"}}
{{- end}}
{{end -}}
-- The accelerators that some node offers or some pod asks for.
SELECT resource AS name, bool_or(is_served_by_dra) AS is_served_by_dra
FROM {{if .}}{{rollup "accelerator names" .}}{{else}}({{template "accelerator names"}}){{end}}
GROUP BY ALL
ORDER BY ALL
