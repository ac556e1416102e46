-- How many of each accelerator are there, held, free and waited for?
-- Free ones are on ready, uncordoned nodes.
SELECT accelerator, coalesce(offered, 0) AS offered, coalesce(held, 0) AS held, coalesce(free, 0) AS free, coalesce(pending, 0) AS pending
FROM (SELECT accelerator, sum(alloc) AS offered, sum(is_schedulable * greatest(free, 0)) AS free FROM node_accelerators GROUP BY accelerator)
FULL JOIN (
  SELECT accelerator, sum(eff) FILTER (node_name IS NOT NULL) AS held, sum(eff) FILTER (node_name IS NULL) AS pending
  FROM pod_accelerators GROUP BY accelerator
) USING (accelerator)
ORDER BY accelerator
