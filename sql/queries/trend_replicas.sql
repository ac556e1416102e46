{{- define "replica counts"}}
  SELECT snapshot_ts, namespace, workload_kind, workload_name, {{template "count" "p"}} AS pods
  FROM {{table "history.pods"}} p
  WHERE (holds_resources = 1 OR awaits_node = 1) AND deletion_ts IS NULL AND is_daemon = 0 AND workload_kind <> 'Pod'
  GROUP BY ALL
{{end -}}
-- Each workload's most pods on each UTC day, unless that never changed or it had none on the last day.
SELECT namespace, workload_kind AS kind, workload_name AS name, list(day ORDER BY day) AS days, list(pods ORDER BY day) AS pods
FROM (
  SELECT namespace, workload_kind, workload_name, snapshot_ts // 86400 AS day, max(pods) AS pods
  FROM {{rollup "replica counts" .}}
  GROUP BY ALL
) daily
GROUP BY ALL
HAVING min(daily.pods) < max(daily.pods) AND max(day) = {{.}}
ORDER BY namespace, kind, name
