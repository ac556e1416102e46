-- Each node, with what decides whether a pod could ever run on it.
SELECT {{.By.SQL}} AS "group", n.name, n.labels, barred.taints
{{- range .Resources}}, coalesce(n.{{.Key}}_alloc, 0) AS {{.Key}}{{end}}
FROM {{template "nodes" .}} n
LEFT JOIN ({{template "barred"}}) barred USING (cluster, uid)
