-- Each recorded state of a node.
SELECT sequence, {{template "node description"}}
FROM {{states "nodes"}}{{with .Name}} WHERE name = {{quote .}}{{end}}
