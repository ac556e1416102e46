-- How many pods waited for a node in each snapshot that had any.
SELECT snapshot_ts, count(*) AS pods
FROM history.pods
WHERE awaits_node = 1
  AND ($name = '' OR $name IN (name, workload_name))
  AND ($anywhere OR list_contains($namespaces, namespace))
GROUP BY snapshot_ts
