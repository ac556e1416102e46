-- What the table pods has already worked out as kubectl does.
SELECT namespace, name, ready, status, restarts
FROM {{table "pods"}} p
WHERE {{with .Names}}name IN ({{quoteAll .}}){{else}}true{{end}}{{template "pod namespaces" .}}
