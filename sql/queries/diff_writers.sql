-- Who wrote to each node and workload, as far as managedFields tells.
SELECT kind, namespace, name, object->'$.metadata.managedFields' AS managed_fields
FROM {{table "objects"}}
WHERE kind IN ('Node', 'Job'{{range .Objects}}, {{quote .}}{{end}}) AND managed_fields IS NOT NULL
