SELECT resource FROM ({{template "node resources" "history."}})
UNION
SELECT resource FROM ({{template "pod resources" "history."}})
