-- Which nodes are fullest, and of what?
SELECT name, pool,
  round(100 * cpu_eff / nullif(cpu_alloc, 0)) AS cpu_percent,
  round(100 * mem_eff / nullif(mem_alloc, 0)) AS memory_percent,
  round(100 * pods / nullif(pods_alloc, 0)) AS pods_percent
FROM node_capacity
ORDER BY greatest(cpu_percent, memory_percent, pods_percent) DESC, name
LIMIT 20
