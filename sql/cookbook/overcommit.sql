-- On which nodes could memory run out?
-- Limits above 100% of the node are promises that it cannot keep all at once. A container with no limit can take any amount, so those are counted beside them.
SELECT n.name, to_size(n.mem_alloc) AS allocatable, to_size(sum(p.mem_eff_lim)) AS limits,
  round(100 * sum(p.mem_eff_lim) / nullif(n.mem_alloc, 0)) AS percent,
  coalesce(sum(c.unlimited), 0) AS containers_without_limit
FROM nodes n
JOIN pods p ON p.node_name = n.name AND p.cluster = n.cluster AND p.holds_resources = 1
LEFT JOIN (
  SELECT cluster, pod_uid, count(*) AS unlimited FROM containers
  WHERE type IN ('regular', 'sidecar') AND mem_lim IS NULL
  GROUP BY cluster, pod_uid
) c ON c.pod_uid = p.uid AND c.cluster = p.cluster
GROUP BY n.cluster, n.name, n.mem_alloc
ORDER BY percent DESC, n.name
LIMIT 20
