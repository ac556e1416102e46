{{- /*
The one definition of who pays for which part of each node and volume. It knows no price, so its rows can be cached.
An item is the JSON of a price.Item, and the package price says what it costs.
*/ -}}

{{- /* The families of devices that clouds bill for, whether a resource counts cards, shares of them or their memory. */ -}}
{{- define "billed devices"}}(^nvidia[.]com/|(^|[./_-])(v?gpu|tpu|npu|xpu|neuron|gaudi|ascend|mlu|dcu|gcu)){{end -}}
{{- define "is billed"}}regexp_matches(lower(resource), '{{template "billed devices"}}'){{end -}}

{{- /* What a node's rows of accelerators come to. */ -}}
{{- define "node devices"}}sum(alloc) FILTER ({{template "is billed"}}) AS gpu, map_from_entries(list_sort(list((resource, alloc)))) AS devices{{end -}}

{{- /* The cloud gives this taint to the node of a machine that is stopped, and so is not billed. */ -}}
{{- define "is stopped"}}key = 'node.cloudprovider.kubernetes.io/shutdown'{{end -}}

{{- /* Whether the volume v is a file share or a bucket. The data names the row that has its access modes. */ -}}
{{- define "is share" -}}
coalesce(list_contains({{.}}.access_modes, 'ReadWriteMany') OR regexp_matches(v.driver, '(^|[.-])(s3|gcsfuse|blob|ossplugin|efs|nfs|smb)[.-]'), false)
{{- end -}}

{{- /*
A machine's presence is the part of the time for which it is there, or the number of nodes that a condensed row stands for.
The data has the Prefix of the tables. Billed asks for an item
for each node and volume, and Fargate for the sizes of its pods. Older snapshots must derive the columns that those two need.
*/ -}}
{{- define "cost inputs"}}
  machines AS (
    SELECT n.*, {{members "n"}} AS presence, presence * coalesce(nullif(n.cpu_cap, 0), n.cpu_alloc, 0) AS cpu,
      presence * coalesce(nullif(n.mem_cap, 0), n.mem_alloc, 0) AS mem, presence * coalesce(a.gpu, 0) AS gpu, a.devices
    FROM {{table (print .Prefix "nodes")}} n
    LEFT JOIN (
      SELECT cluster, snapshot_ts, node_uid AS uid, {{template "node devices"}}
      FROM ({{template "node resources" .Prefix}}) WHERE {{template "is accelerator"}} AND alloc > 0 GROUP BY ALL
    ) a USING (cluster, snapshot_ts, uid)
    ANTI JOIN (SELECT cluster, snapshot_ts, node_uid AS uid FROM {{table (print .Prefix "node_taints")}} WHERE {{template "is stopped"}}) stopped USING (cluster, snapshot_ts, uid)
  ), tenants AS NOT MATERIALIZED (
    SELECT cluster, snapshot_ts, uid, p.namespace, p.workload_kind, p.workload_name, p.labels, p.node_name, p.cpu_eff AS cpu, p.mem_eff AS mem, coalesce(a.gpu, 0) AS gpu
      {{- if .Fargate}}, p.capacity_provisioned, {{members "p"}} AS presence{{end}}
    FROM {{table (print .Prefix "pods")}} p
    LEFT JOIN (
      SELECT cluster, snapshot_ts, pod_uid AS uid, sum(req) AS gpu FROM ({{template "pod resources" .Prefix}})
      WHERE resource NOT IN ('cpu', 'memory') AND {{template "is accelerator"}} AND {{template "is billed"}} GROUP BY ALL
    ) a USING (cluster, snapshot_ts, uid)
    -- The second test never holds. Without it, DuckDB takes the pods for the smaller side of the join, and keeps them all in memory.
    WHERE p.holds_resources = 1 OR a.uid <> p.uid
  ), disks AS (
    -- The pods that use a claim divide it equally.
    SELECT c.cluster, c.snapshot_ts, u.uid, c.namespace, u.workload_kind, coalesce(u.workload_name, '(unmounted)') AS workload_name, u.labels, u.node_name, c.storage_class,
      {{template "is share" "c"}} AS is_share,{{if .Billed}} coalesce(v.name, c.volume_name, c.uid) AS disk_name, v.volume_handle, c.storage_cap / 2 ** 30 AS disk_gib,{{end}}
      c.storage_cap / 2 ** 30 / count(*) OVER (PARTITION BY c.cluster, c.snapshot_ts, c.uid) AS volume_gib
    FROM {{table (print .Prefix "volume_claims")}} c
    LEFT JOIN {{table (print .Prefix "volumes")}} v ON v.name = c.volume_name AND v.cluster = c.cluster AND v.snapshot_ts = c.snapshot_ts
    LEFT JOIN (
      SELECT t.*, v.claim_name
      FROM tenants t JOIN (SELECT DISTINCT cluster, snapshot_ts, pod_uid AS uid, claim_name FROM {{table (print .Prefix "pod_volumes")}} WHERE claim_name IS NOT NULL) v USING (cluster, snapshot_ts, uid)
    ) u ON u.claim_name = c.name AND u.namespace = c.namespace AND u.cluster = c.cluster AND u.snapshot_ts = c.snapshot_ts
    WHERE c.storage_cap > 0
    UNION ALL BY NAME
    SELECT cluster, snapshot_ts, if(phase = 'Bound', claim_namespace, NULL) AS namespace, if(phase = 'Bound', '(unmounted)', NULL) AS workload_name,
      storage_class, {{template "is share" "v"}} AS is_share, storage_cap / 2 ** 30 AS volume_gib{{if .Billed}}, name AS disk_name, volume_handle, volume_gib AS disk_gib{{end}}
    FROM {{table (print .Prefix "volumes")}} v
    WHERE storage_cap > 0 AND NOT EXISTS (
      FROM {{table (print .Prefix "volume_claims")}} c WHERE c.volume_name = v.name AND c.storage_cap > 0 AND c.cluster = v.cluster AND c.snapshot_ts = v.snapshot_ts)
  )
{{- end -}}

{{- define "node item" -}}
json_object('Name', n.instance_type, 'Region', n.region, 'CapacityType', n.capacity_type, 'IsSpot', n.is_spot = 1, 'OS', n.labels['kubernetes.io/os'], 'IsVirtual', {{template "is virtual"}},
      'GPUCount', n.labels['nvidia.com/gpu.count'], 'GPUShares', n.labels['cloud.google.com/gke-max-shared-clients-per-gpu'],
      'Cores', n.cpu / n.presence, 'Memory', n.mem / n.presence, 'Devices', n.devices{{if .Billed}}, 'Object', n.name, 'ID', n.provider_id{{end}})::VARCHAR
{{- end -}}

{{- /* A virtual node's size is nominal. Only its pods are billed. The rule is that of cluster.Node.IsVirtual. */ -}}
{{- define "is virtual"}}(n.labels['type'] IS NOT DISTINCT FROM 'virtual-kubelet' OR {{template "is fargate"}}){{end -}}
{{- define "is fargate"}}n.labels['eks.amazonaws.com/compute-type'] IS NOT DISTINCT FROM 'fargate'{{end -}}

{{- /* A number in the pod p's annotation, such as 0.25vCPU 0.5GB. The data is its unit. */ -}}
{{- define "provisioned"}}if(n.is_fargate, try_cast(regexp_extract(p.capacity_provisioned, '([0-9.]+) ?{{.}}', 1) AS DOUBLE), NULL){{end -}}

{{- /* The data is the expression for the region. */ -}}
{{- define "volume keys"}}'Name', storage_class, 'Region', {{.}}, 'IsVolume', true, 'IsShare', is_share{{end -}}

{{- /* Every item that "cost lines" can have, with the times between which it is needed. */ -}}
{{- define "cost items"}}
  WITH {{template "cost inputs" .}}
  {{- if .Billed}}
  SELECT DISTINCT item, snapshot_ts AS since, snapshot_ts + 1 AS until FROM ({{template "cost lines" .}})
  {{- else}}
  SELECT item, min(snapshot_ts) AS since, max(snapshot_ts) + 1 AS until FROM (
    SELECT {{template "node item" .}} AS item, snapshot_ts FROM machines n
    UNION ALL
    SELECT json_object({{template "volume keys" "region"}})::VARCHAR, snapshot_ts
    FROM (SELECT storage_class, snapshot_ts FROM volumes UNION SELECT storage_class, snapshot_ts FROM volume_claims), (SELECT region FROM nodes UNION SELECT NULL),
      (VALUES (true), (false)) shares (is_share)
  ) GROUP BY item
  {{- end}}
{{end -}}

{{- /*
A line p, on the node n, for each pod, each share of a volume, and what is idle on each node. R_part is its part of the
node's resource R. It reads machines, tenants and disks. The data has the Columns to add, and the labels that they need.
*/ -}}
{{- define "cost lines"}}
  WITH loaded AS (
    SELECT n.* EXCLUDE (labels, devices), n.name AS node_name, {{template "node item" .}} AS item, {{template "is virtual"}} AS is_virtual, {{template "is fargate"}} AS is_fargate,
      coalesce(held.cpu, 0) AS cpu_held, coalesce(held.mem, 0) AS mem_held, coalesce(held.gpu, 0) AS gpu_held{{with .NodeLabel}}, n.labels[{{quote .}}] AS label{{end}}
    FROM machines n
    LEFT JOIN (SELECT cluster, snapshot_ts, node_name AS name, sum(cpu) AS cpu, sum(mem) AS mem, sum(gpu) AS gpu FROM tenants GROUP BY ALL) held USING (cluster, snapshot_ts, name)
  )
  SELECT p.cluster, p.snapshot_ts, p.charge, p.namespace, {{.Columns}},
    if(p.charge = 'volume', json_object({{template "volume keys" "coalesce(n.region, regions.region)"}}
      {{- if .Billed}}, 'Object', disk_name, 'ID', volume_handle, 'GiB', disk_gib{{end}})::VARCHAR, n.item) AS item,
    -- On an overcommitted node, requests are scaled down to fit. A node that reports no size is all idle.
    coalesce({{if .Fargate}}{{template "provisioned" "vCPU"}} * p.presence / nullif(n.cpu, 0) * n.presence,{{end}}
      if(n.cpu = 0, (p.charge = 'idle')::INTEGER, p.cpu / greatest(n.cpu, n.cpu_held)) * n.presence, 0) AS cpu_part,
    coalesce({{if .Fargate}}{{template "provisioned" "GB"}} * 2 ** 30 * p.presence / nullif(n.mem, 0) * n.presence,{{end}}
      p.mem / nullif(greatest(n.mem, n.mem_held), 0) * n.presence, 0) AS mem_part,
    coalesce(p.gpu / nullif(greatest(n.gpu, n.gpu_held), 0) * n.presence, 0) AS gpu_part,
    coalesce(p.volume_gib, 0) AS volume_gib
  FROM (
    SELECT 'pod' AS charge, * FROM tenants
    UNION ALL BY NAME
    SELECT 'volume' AS charge, * FROM disks
    UNION ALL BY NAME
    SELECT 'idle' AS charge, cluster, snapshot_ts, node_name, greatest(0, cpu - cpu_held) AS cpu, greatest(0, mem - mem_held) AS mem, greatest(0, gpu - gpu_held) AS gpu FROM loaded WHERE NOT is_virtual
  ) p
  LEFT JOIN loaded n USING (cluster, snapshot_ts, node_name)
  LEFT JOIN (SELECT cluster, snapshot_ts, min(region) AS region FROM machines GROUP BY ALL) regions
    ON regions.cluster = p.cluster AND regions.snapshot_ts = p.snapshot_ts
  {{- template "namespace label" .}}
  WHERE p.charge = 'volume' OR n.name IS NOT NULL
{{end -}}
