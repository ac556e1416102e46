-- What were the warning events about?
-- A cluster keeps events for about an hour, so this is the hour before the snapshot.
SELECT reason, namespace, object_kind AS kind, count(DISTINCT object_name) AS objects,
  sum(count) AS times, to_utc(max(last_seen_ts)) AS last_seen
FROM events
WHERE type = 'Warning'
GROUP BY reason, namespace, object_kind
ORDER BY times DESC, reason, namespace, kind
