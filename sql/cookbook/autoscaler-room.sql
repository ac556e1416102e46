-- Which autoscalers are at or near their maximum?
SELECT namespace, name, current_replicas AS replicas, max_replicas,
  max_replicas - current_replicas AS room
FROM autoscalers
ORDER BY room, namespace, name
LIMIT 20
