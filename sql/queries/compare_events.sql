-- The events of each snapshot that {{if .Name}}may be about the object or what it owns{{else}}show a change{{end}}.
SELECT snapshot_ts, namespace, name, uid, object_kind, object_namespace, object_name, object_uid, type, reason, message, "count",
  coalesce(first_seen_ts, 0) AS first_seen_ts, coalesce(last_seen_ts, 0) AS last_seen_ts
FROM {{table (print .Prefix "events")}}
WHERE {{if .Name}}starts_with(object_name, {{quote .NamePrefix}}){{else}}object_kind || ' ' || reason IN ({{quoteAll .Events}}){{end}}
{{- with .Namespaces}}
  AND (object_kind = 'Node' OR object_namespace IN ({{quoteAll .}}))
{{- end}}
