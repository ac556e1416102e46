SELECT
  cluster, to_utc(snapshot_ts) AS time, snapshot_ts, source, status, nodes, pods, objects, bytes,
  namespaces, missing, server_version, time_source, origin
FROM snapshots
ORDER BY cluster, snapshot_ts
