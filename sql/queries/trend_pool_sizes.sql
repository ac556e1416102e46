{{- define "pool sizes"}}
  SELECT snapshot_ts, pool, {{template "count" "n"}} AS nodes
  FROM {{table "history.nodes"}} n
  GROUP BY ALL
{{end -}}
-- Each pool's most nodes on each UTC day on which it had any.
SELECT pool, list(nodes ORDER BY day) AS nodes
FROM (
  SELECT pool, snapshot_ts // 86400 AS day, max(nodes) AS nodes
  FROM {{rollup "pool sizes" .}}
  GROUP BY ALL
)
GROUP BY ALL
