-- Which nodes came or went since the snapshot before?
-- A node that was replaced under the same name appears twice.
SELECT 'came' AS change, name, pool, instance_type, is_spot
FROM nodes is_now ANTI JOIN baseline.nodes was USING (cluster, uid)
UNION ALL
SELECT 'went', name, pool, instance_type, is_spot
FROM baseline.nodes was ANTI JOIN nodes is_now USING (cluster, uid)
ORDER BY change, name
