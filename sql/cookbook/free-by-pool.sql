-- How much room is left in each node pool?
-- Only ready, uncordoned nodes count. A pod must fit on one node, so the largest gap matters more than the sum.
SELECT pool, count(*) AS nodes,
  sum(cpu_free) AS free_cores, max(cpu_free) AS largest_cores,
  to_size(sum(mem_free)) AS free_memory, to_size(max(mem_free)) AS largest_memory
FROM node_capacity
WHERE is_schedulable = 1
GROUP BY pool
ORDER BY pool
