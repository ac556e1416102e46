-- Each pod's workload. The filters read the pod itself from objects.
SELECT uid, workload_kind, workload_name
FROM {{table "pods"}}
