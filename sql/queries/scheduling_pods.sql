-- Each pod's workload, and whether it is a daemon. The filters read the pod itself from objects.
SELECT uid, workload_kind, workload_name, is_daemon
FROM {{table "pods"}}
