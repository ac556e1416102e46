-- What each container of a workload used. Where the recorder's windows overlap those of Prometheus,
-- their peaks count and their samples do not. Replicas are read in the same minutes, a CronJob's runs in turn.
WITH windows AS (
  SELECT namespace, workload_kind, workload_name, container, source, start_ts, end_ts,
    sum(samples) AS samples, if(workload_kind = 'CronJob', sum(samples), max(samples)) AS minutes,
    sum(cpu_mean * samples) AS cpu_sum, max(cpu_p95) AS cpu_p95, max(cpu_peak) AS cpu_peak, max(mem_peak) AS mem_peak
  FROM container_usage_windows
  GROUP BY namespace, workload_kind, workload_name, container, source, start_ts, end_ts
), judged AS (
  SELECT *, source = 'prometheus' OR NOT EXISTS (
    FROM windows other
    WHERE other.source = 'prometheus' AND other.samples > 0 AND other.start_ts < w.end_ts AND w.start_ts < other.end_ts
      AND other.namespace = w.namespace AND other.workload_kind = w.workload_kind AND other.workload_name = w.workload_name AND other.container = w.container
  ) AS counts
  FROM windows w
)
SELECT namespace, workload_kind, workload_name, container,
  sum(samples) FILTER (counts)::BIGINT AS samples, sum(minutes) FILTER (counts)::BIGINT AS minutes,
  sum(cpu_sum) FILTER (counts) / sum(samples) FILTER (counts) AS cpu_mean,
  max(cpu_p95) AS cpu_p95, max(cpu_peak) AS cpu_peak, max(mem_peak) AS mem_peak, min(start_ts) AS start_ts, max(end_ts) AS end_ts
FROM judged
GROUP BY namespace, workload_kind, workload_name, container
