-- What each pending pod asks for.
SELECT p.uid{{range .Resources}}, {{template "request" .}} AS {{.Key}}_pending{{end}}
FROM {{template "pods" .}}
WHERE p.awaits_node = 1{{template "pod namespaces" .}}
