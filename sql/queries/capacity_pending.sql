-- Each pending pod, with the object that says where it may run.
SELECT o.object{{range .Resources}}, {{.Request}} AS {{.Key}}{{end}}
FROM objects o
JOIN pods p ON p.uid = o.uid{{template "pod resource" .}}
WHERE o.kind = 'Pod' AND p.awaits_node = 1{{template "pod namespaces" .}}
