-- Which jobs have failed?
SELECT namespace, name, cronjob_name AS cronjob, reason, failed_pods, to_utc(finish_ts) AS failed_at
FROM jobs
WHERE status = 'Failed'
ORDER BY finish_ts DESC, namespace, name
