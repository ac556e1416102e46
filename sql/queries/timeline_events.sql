-- Its events{{if .Owner}}, and the warnings of what it owns{{end}}. An event that is in several snapshots counts once.
SELECT cluster, object_namespace AS namespace, object_kind AS kind, object_name AS name, reason,
  bool_or(type = 'Warning') AS warning, arg_max(message, snapshot_ts) AS message, max("count") AS "count",
  coalesce(min(first_seen_ts), min(snapshot_ts)) AS first_ts, coalesce(max(last_seen_ts), first_ts) AS last_ts,
  min(snapshot_ts) AS snapshot_ts, uid
FROM {{table "history.events"}} e
WHERE (object_kind = {{quote .Kind.Name}} AND object_name = {{quote .Name}}
{{- if .Owner}}
  OR type = 'Warning' AND (
    object_kind = {{quote .Child}} AND starts_with(object_name, {{quote .Name}})
      AND regexp_full_match(object_name[length({{quote .Name}}) + 1:], '-[a-z0-9]+')
    OR object_uid IN (SELECT uid FROM {{table "history.pods"}} WHERE workload_name = {{quote .Name}} AND workload_kind = {{quote .Kind.Name}}))
{{- end}})
{{- with .Namespaces}} AND object_namespace IN ({{quoteAll .}}){{end}}
GROUP BY cluster, uid, object_namespace, object_kind, object_name, reason
ORDER BY cluster, first_ts, kind, name, reason, message
