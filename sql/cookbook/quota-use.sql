-- Which quotas are nearest to their bounds?
SELECT namespace, name, resource, used, hard, round(100 * used / nullif(hard, 0)) AS percent
FROM quotas
ORDER BY percent DESC, namespace, name, resource
LIMIT 20
