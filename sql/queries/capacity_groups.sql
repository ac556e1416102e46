-- The group of each node.
SELECT n.name, {{.By.SQL}} AS "group"
FROM (SELECT *, name AS node_name{{with .NodeLabel}}, labels[{{quote .}}] AS label{{end}} FROM {{table "nodes"}}) n
