{{- define "side"}}
  SELECT name, uid, pool, compute_class, compute_class_priority, is_spot, is_ready, is_cordoned,
    coalesce(cpu_alloc, 0) AS cpu, coalesce(mem_alloc, 0) AS mem, coalesce(gpu_alloc, 0) AS gpu,
    accelerators, kubelet_version, labels, taints
  FROM {{table (print . "nodes")}} n
  LEFT JOIN (
    SELECT node_uid AS uid, list_sort(list({{template "taint"}})) AS taints
    FROM {{table (print . "node_taints")}}
    WHERE key NOT IN {{template "state taints"}}
    GROUP BY ALL
  ) USING (uid)
  LEFT JOIN (
    SELECT node_uid AS uid, map_from_entries(list_sort(list((resource, alloc)))) AS accelerators
    FROM ({{template "node resources" .}})
    WHERE alloc > 0 AND {{template "is accelerator"}}
    GROUP BY ALL
  ) USING (uid)
{{end -}}
-- Nodes that differ, as they were and as they are. Nodes are matched by name.
WITH was AS ({{template "side" "baseline."}}), now AS ({{template "side" ""}})
{{template "changed rows"}}
ORDER BY name, side DESC
