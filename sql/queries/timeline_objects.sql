-- The object in each snapshot that has it, as a start for your own: the timeline compares the objects outside SQL.
SELECT cluster, snapshot_ts, namespace, api_version, uid, creation_ts, object
FROM {{table "history.objects"}} p
WHERE kind = {{quote .Kind.Name}} AND name = {{quote .Name}}{{template "pod namespaces" .}}
ORDER BY cluster, snapshot_ts
