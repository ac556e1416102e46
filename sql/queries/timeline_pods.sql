-- Its unfinished pods in each snapshot, and where they ran.
SELECT cluster, snapshot_ts, namespace, list_sort(list_distinct(list(node_name))) AS nodes,
    {{template "replicas"}}, coalesce(sum(restarts), 0) AS restarts
FROM {{table "history.pods"}} p
WHERE workload_name = {{quote .Name}} AND workload_kind = {{quote .Kind.Name}}
  AND holds_resources + awaits_node = 1{{template "pod namespaces" .}}
GROUP BY ALL
ORDER BY cluster, snapshot_ts
