-- How much room is left in each node pool?
-- Only ready, uncordoned nodes count, and an overcommitted one has no room. A pod must fit on one node, so the largest gap matters more than the sum.
SELECT pool, count(*) AS nodes,
  sum(cpu_room) AS free_cores, max(cpu_room) AS largest_cores,
  to_size(sum(mem_room)) AS free_memory, to_size(max(mem_room)) AS largest_memory
FROM node_capacity
WHERE is_schedulable = 1
GROUP BY pool
ORDER BY pool
