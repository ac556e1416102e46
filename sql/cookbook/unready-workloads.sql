-- Which workloads have fewer ready replicas than they should?
SELECT namespace, kind, name, ready_replicas AS ready, desired_replicas AS desired
FROM workloads
WHERE ready_replicas < desired_replicas
ORDER BY desired - ready DESC, namespace, name
