-- What was released since the snapshot before?
SELECT w.namespace, w.kind, w.name, was.images AS images_before, w.images AS images_after
FROM workloads w
JOIN baseline.workloads was USING (cluster, kind, namespace, name)
WHERE w.images <> was.images
ORDER BY w.namespace, w.name
