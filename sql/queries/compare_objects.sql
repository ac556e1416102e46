-- The object in each snapshot that has it. kubesnap compares these outside SQL.
SELECT cluster, snapshot_ts, namespace, api_version, uid, creation_ts, object
FROM {{table (print .Prefix "objects")}} p
WHERE kind = {{quote .Kind.Name}} AND name = {{quote .Name}}{{template "pod namespaces" .}}
ORDER BY cluster, snapshot_ts
