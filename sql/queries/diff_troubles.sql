-- What went wrong with pods since the baseline, by workload. Pods are matched by uid.
WITH pod AS (
  SELECT p.*, was.status AS was_status, was.awaits_node AS was_awaiting
  FROM {{table "pods"}} p
  LEFT JOIN {{table "baseline.pods"}} was USING (uid)
  WHERE {{if .Pods}}true{{else}}(was.uid IS NOT NULL OR p.creation_ts > {{.From}}){{end}}{{template "pod namespaces" .}}
), trouble AS (
  SELECT namespace, workload_kind, workload_name, uid, 'Pending' AS reason
  FROM pod WHERE awaits_node = 1 AND was_awaiting IS DISTINCT FROM 1
  UNION ALL BY NAME
  SELECT namespace, workload_kind, workload_name, uid, status AS reason
  FROM pod WHERE (status = 'Evicted' OR status LIKE 'OutOf%') AND was_status IS DISTINCT FROM status
{{- if and (has "events") (has "baseline.pods")}}
  UNION ALL BY NAME
  -- An evicted pod is often deleted, and leaves only an event.
  SELECT p.namespace, p.workload_kind, p.workload_name, p.uid, e.reason
  FROM {{table "events"}} e JOIN {{table "baseline.pods"}} p
    ON e.object_kind = 'Pod' AND p.namespace = e.object_namespace AND p.name = e.object_name AND p.uid = coalesce(e.object_uid, p.uid)
  WHERE e.reason IN ('Evicted', 'Preempted') AND e.last_seen_ts > p.snapshot_ts AND p.holds_resources = 1{{template "pod namespaces" .}}
{{- end}}
  UNION ALL BY NAME
  SELECT namespace, workload_kind, workload_name, uid, c.name AS container, c.mem_lim,
    greatest(0, c.restarts - coalesce(was.restarts, 0)) AS restarted,
    if(restarted > 0 OR c.last_finish_ts IS DISTINCT FROM was.last_finish_ts, c.last_reason, NULL) AS reason,
    if(c.state = 'waiting' AND c.state_reason NOT IN ('ContainerCreating', 'PodInitializing'), c.state_reason, NULL) AS waiting
  FROM pod
  JOIN {{table "containers"}} c ON c.pod_uid = pod.uid
  LEFT JOIN {{table "baseline.containers"}} was ON was.pod_uid = c.pod_uid AND was.name = c.name
  WHERE restarted > 0 OR reason = 'OOMKilled' OR (waiting IS NOT NULL AND was.state IS DISTINCT FROM 'waiting')
    OR (waiting IS NOT NULL AND was.state_reason IN ('ContainerCreating', 'PodInitializing'))
)
SELECT namespace, workload_kind AS kind, workload_name AS name, container, reason,
  if(reason = 'OOMKilled', mem_lim, NULL) AS mem_lim, max(waiting) AS waiting,
  count(DISTINCT uid) AS pods, coalesce(sum(restarted), 0) AS restarts
FROM trouble
GROUP BY ALL
ORDER BY pods DESC, restarts DESC, namespace, name, container, reason
