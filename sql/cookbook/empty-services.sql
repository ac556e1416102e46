-- Which services have no running pod behind them?
-- A service without a selector gets its endpoints some other way, and is left out.
SELECT s.namespace, s.name, count(p.uid) AS selected_pods
FROM services s
LEFT JOIN service_pods link ON link.service_uid = s.uid AND link.cluster = s.cluster
LEFT JOIN pods p ON p.uid = link.pod_uid AND p.cluster = s.cluster
WHERE cardinality(s.selector) > 0 AND s.type IS DISTINCT FROM 'ExternalName'
GROUP BY s.cluster, s.namespace, s.name
HAVING count(*) FILTER (p.status = 'Running') = 0
ORDER BY s.namespace, s.name
