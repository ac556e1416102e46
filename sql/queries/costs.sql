{{- /*
The one definition of who pays what. "cost lines" reads the relations machines, tenants, disks and default_rates, and
knows no price, so that its rows can be cached. "priced lines" reads lines, listed_prices and default_rates.
*/ -}}

{{- /* The data is the prefix of the tables. A machine's presence is the part of the time for which it is there. */ -}}
{{- define "cost inputs"}}
  machines AS (
    SELECT n.*, coalesce(nullif(n.cpu_cap, 0), n.cpu_alloc, 0) AS cpu, coalesce(nullif(n.mem_cap, 0), n.mem_alloc, 0) AS mem, coalesce(a.gpu, 0) AS gpu, 1 AS presence
    FROM {{table (print . "nodes")}} n
    LEFT JOIN (
      SELECT cluster, snapshot_ts, node_uid AS uid, sum(alloc) AS gpu FROM ({{template "node resources" .}}) WHERE {{template "is accelerator"}} GROUP BY ALL
    ) a USING (cluster, snapshot_ts, uid)
  ), tenants AS NOT MATERIALIZED (
    SELECT cluster, snapshot_ts, uid, p.namespace, p.workload_kind, p.workload_name, p.labels, p.node_name, p.cpu_eff AS cpu, p.mem_eff AS mem, coalesce(a.gpu, 0) AS gpu
    FROM {{table (print . "pods")}} p
    LEFT JOIN (
      SELECT cluster, snapshot_ts, pod_uid AS uid, sum(req) AS gpu FROM ({{template "pod resources" .}})
      WHERE resource NOT IN ('cpu', 'memory') AND {{template "is accelerator"}} GROUP BY ALL
    ) a USING (cluster, snapshot_ts, uid)
    -- The second test never holds. Without it, DuckDB takes the pods for the smaller side of the join, and keeps them all in memory.
    WHERE p.holds_resources = 1 OR a.uid <> p.uid
  ), disks AS (
    -- The pods that use a claim divide it equally.
    SELECT c.cluster, c.snapshot_ts, u.uid, c.namespace, u.workload_kind, coalesce(u.workload_name, '(unmounted)') AS workload_name, u.labels, u.node_name, c.storage_class,
      c.storage_cap / 2 ** 30 / count(*) OVER (PARTITION BY c.cluster, c.snapshot_ts, c.uid) AS volume_gib
    FROM {{table (print . "volume_claims")}} c
    LEFT JOIN (
      SELECT t.*, v.claim_name
      FROM tenants t JOIN (SELECT DISTINCT cluster, snapshot_ts, pod_uid AS uid, claim_name FROM {{table (print . "pod_volumes")}} WHERE claim_name IS NOT NULL) v USING (cluster, snapshot_ts, uid)
    ) u ON u.claim_name = c.name AND u.namespace = c.namespace AND u.cluster = c.cluster AND u.snapshot_ts = c.snapshot_ts
    WHERE c.storage_cap > 0
    UNION ALL BY NAME
    SELECT cluster, snapshot_ts, if(phase = 'Bound', claim_namespace, NULL) AS namespace, if(phase = 'Bound', '(unmounted)', NULL) AS workload_name,
      storage_class, storage_cap / 2 ** 30 AS volume_gib
    FROM {{table (print . "volumes")}} v
    WHERE storage_cap > 0 AND NOT EXISTS (
      FROM {{table (print . "volume_claims")}} c WHERE c.volume_name = v.name AND c.storage_cap > 0 AND c.cluster = v.cluster AND c.snapshot_ts = v.snapshot_ts)
  )
{{- end -}}

{{- /*
A line p, on the node n, for each pod, each share of a volume, and what is idle on each node. R_part is its part of the
node's price, and R_default what it costs an hour without one. The data has the Columns to add, and the labels that they need.
*/ -}}
{{- define "cost lines"}}
  WITH loaded AS (
    SELECT n.* EXCLUDE (capacity_type, labels), n.name AS node_name, coalesce(n.capacity_type, if(n.is_spot = 1, 'spot', 'on-demand')) AS capacity_type,
      coalesce(n.labels['topology.kubernetes.io/region'], n.labels['failure-domain.beta.kubernetes.io/region']) AS labelled_region,
      coalesce(held.cpu, 0) AS cpu_held, coalesce(held.mem, 0) AS mem_held, coalesce(held.gpu, 0) AS gpu_held,
      -- A GPU that is cut into slices is still one GPU.
      if(n.gpu > 0, coalesce(nullif(TRY_CAST(n.labels['nvidia.com/gpu.count'] AS UINTEGER), 0) * n.presence, n.gpu), 0) * r.gpu AS gpu_weight,
      n.cpu * r.core AS cpu_weight, n.mem / 2 ** 30 * r.gib AS mem_weight, cpu_weight + mem_weight + gpu_weight AS weight,
      if(n.is_spot = 1, r.spot_core / r.core, 1) AS cpu_discount, if(n.is_spot = 1, r.spot_gib / r.gib, 1) AS mem_discount{{with .NodeLabel}}, n.labels[{{quote .}}] AS label{{end}}
    FROM machines n CROSS JOIN default_rates r
    LEFT JOIN (SELECT cluster, snapshot_ts, node_name AS name, sum(cpu) AS cpu, sum(mem) AS mem, sum(gpu) AS gpu FROM tenants GROUP BY ALL) held USING (cluster, snapshot_ts, name)
  )
  SELECT p.cluster, p.snapshot_ts, p.charge, p.namespace, {{.Columns}},
    if(p.charge = 'volume', p.storage_class, n.instance_type) AS item, if(p.charge = 'volume', '', n.capacity_type) AS priced_as,
    coalesce(n.labelled_region, regions.region) AS region,
    -- On an overcommitted node, requests are scaled down to its price.
    coalesce(p.cpu / nullif(greatest(n.cpu, n.cpu_held), 0), 0) * n.cpu_weight AS cpu_base,
    coalesce(p.mem / nullif(greatest(n.mem, n.mem_held), 0), 0) * n.mem_weight AS mem_base,
    coalesce(p.gpu / nullif(greatest(n.gpu, n.gpu_held), 0), 0) * n.gpu_weight AS gpu_base,
    coalesce(if(n.weight = 0, (p.charge = 'idle')::INTEGER, cpu_base / n.weight) * n.presence, 0) AS cpu_part,
    coalesce(mem_base / nullif(n.weight, 0) * n.presence, 0) AS mem_part, coalesce(gpu_base / nullif(n.weight, 0) * n.presence, 0) AS gpu_part,
    coalesce(cpu_base * n.cpu_discount, 0) AS cpu_default, coalesce(mem_base * n.mem_discount, 0) AS mem_default, coalesce(gpu_base, 0) AS gpu_default,
    coalesce(p.volume_gib, 0) AS volume_gib
  FROM (
    SELECT 'pod' AS charge, * FROM tenants
    UNION ALL BY NAME
    SELECT 'volume' AS charge, * FROM disks
    UNION ALL BY NAME
    SELECT 'idle' AS charge, cluster, snapshot_ts, node_name, greatest(0, cpu - cpu_held) AS cpu, greatest(0, mem - mem_held) AS mem, greatest(0, gpu - gpu_held) AS gpu FROM loaded
  ) p
  LEFT JOIN loaded n USING (cluster, snapshot_ts, node_name)
  LEFT JOIN (
    SELECT cluster, snapshot_ts, min(labels['topology.kubernetes.io/region']) AS region FROM machines GROUP BY ALL
  ) regions ON p.charge = 'volume' AND regions.cluster = p.cluster AND regions.snapshot_ts = p.snapshot_ts
  {{- template "namespace label" .}}
  WHERE p.charge = 'volume' OR n.name IS NOT NULL
{{end -}}

{{- /* The lines at the prices of their priced_at. */ -}}
{{- define "priced lines"}}
  SELECT l.*, coalesce(here.hourly, anywhere.hourly) AS listed,
    coalesce(cpu_part * listed, cpu_default) AS cpu_cost, coalesce(mem_part * listed, mem_default) AS mem_cost, coalesce(gpu_part * listed, gpu_default) AS gpu_cost,
    l.volume_gib * coalesce(listed, r.volume_gib) AS volume_cost
  FROM lines l CROSS JOIN default_rates r
  LEFT JOIN listed_prices here
    ON here.item = lower(l.item) AND here.capacity_type = l.priced_as AND here.region = lower(l.region) AND l.priced_at >= here.from_ts AND l.priced_at < here.until_ts
  LEFT JOIN (FROM listed_prices WHERE region = '') anywhere
    ON anywhere.item = lower(l.item) AND anywhere.capacity_type = l.priced_as AND l.priced_at >= anywhere.from_ts AND l.priced_at < anywhere.until_ts
{{end -}}
