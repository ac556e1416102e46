-- The nodes of each snapshot. kubesnap compares these rows outside SQL.
SELECT snapshot_ts, {{template "node description"}},
  {{if .Name}}if(gpu_alloc > 0, MAP {'nvidia.com/gpu': gpu_alloc}, NULL) AS {{end}}accelerators
FROM {{table (print .Prefix "nodes")}} n
{{- if .Name}}
WHERE name = {{quote .Name}}
{{- else}}
LEFT JOIN (
  SELECT cluster, snapshot_ts, node_uid AS uid, map_from_entries(list((resource, alloc))) AS accelerators
  FROM ({{template "node resources" .Prefix}})
  WHERE alloc > 0 AND {{template "is accelerator"}}
  GROUP BY ALL
) USING (cluster, snapshot_ts, uid)
{{- end}}
