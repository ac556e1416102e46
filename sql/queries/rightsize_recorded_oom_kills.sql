-- The containers that were killed for their memory between snapshots.
SELECT DISTINCT namespace, workload_kind, workload_name, status->>'name' AS container
FROM (
  SELECT uid, unnest(list_concat(json_extract(object, '$.status.containerStatuses[*]'), json_extract(object, '$.status.initContainerStatuses[*]'))) AS status
  FROM changes
  WHERE kind = 'Pod' AND contains(object::VARCHAR, 'OOMKilled')
) JOIN pod_runs USING (uid)
WHERE 'OOMKilled' IN (status->>'$.state.terminated.reason', status->>'$.lastState.terminated.reason')
UNION
SELECT namespace, workload_kind, workload_name, container FROM container_usage_windows WHERE oom_killed = 1
