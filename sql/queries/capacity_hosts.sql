-- Each node, with what decides whether a pod could ever run on it.
SELECT {{.By.SQL}} AS "group", n.name, n.labels, barred.taints, offers.resources
FROM {{template "nodes" .}} n
LEFT JOIN ({{template "barred"}}) barred USING (cluster, uid)
LEFT JOIN (SELECT node_uid AS uid, list(resource) AS resources FROM node_resources WHERE alloc > 0 GROUP BY ALL) offers USING (uid)
