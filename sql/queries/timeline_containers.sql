-- The containers of some pods.
SELECT pod_uid, {{template "containers"}} AS containers
FROM {{table "history.containers"}}
WHERE pod_uid IN ({{quoteAll .}})
GROUP BY pod_uid, snapshot_ts
ORDER BY snapshot_ts
