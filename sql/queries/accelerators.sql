{{- /*
What nodes offer and pods ask for, by name, with the devices that are served through DRA.
In SQL that Spark and Trino take too. The data of each template is the prefix of the tables.
*/ -}}

{{- /* Any vendor's extended resource is an accelerator, but for those that are known to be something else. */ -}}
{{- define "is accelerator" -}}
(resource LIKE '%.%' OR resource LIKE '%/%') AND coalesce(regexp_extract(lower(resource), '{{template "no accelerators"}}', 0), '') = ''
{{- end -}}

{{- define "no accelerators" -}}
{{- /* Kubernetes' own, and overcommitted or pinned cores and memory */ -}}
(^kubernetes[.]io/|^node[.]kubernetes[.]io/|^attachable-volumes-|^dra[.](cpu|memory)|workload[.]openshift[.]io/|katalyst
{{- /* Network interfaces and addresses */ -}}
|^vpc[.]amazonaws[.]com/|^networking[.]gke[.]io|^dra[.]net|rdma|sriov|^mellanox[.]com/|^openshift[.]io/|/hostdev|[/-]eni$|/eni-ip$|/eip$|^compute-domain[.]
{{- /* Device files and enclaves */ -}}
|kubevirt[.]io/|^smarter-devices/|/fuse$|/kvm$|/tun$|^sgx[.]intel[.]com/|/sgx_|nitro_enclaves)
{{- end -}}

{{- define "node resources" -}}
{{- if has (print . "devices") (print . "device_allocations") -}}
SELECT cluster, snapshot_ts, node_uid, resource, max(alloc) AS alloc FROM (
{{end -}}
SELECT cluster, snapshot_ts, node_uid, resource, alloc FROM {{table (print . "node_resources")}}
{{- if has (print . "devices") (print . "device_allocations")}}
    UNION ALL
    SELECT d.cluster, d.snapshot_ts, n.uid, d.resource, CAST(count(*) AS DOUBLE)
    FROM ({{template "devices" .}}) d
    JOIN {{table (print . "nodes")}} n ON n.name = d.node_name AND n.cluster = d.cluster AND n.snapshot_ts = d.snapshot_ts
    GROUP BY d.cluster, d.snapshot_ts, n.uid, d.resource
  ) offered
  GROUP BY cluster, snapshot_ts, node_uid, resource
{{- end}}
{{- end -}}

{{- /* The devices of each pool's newest generation, under the extended resource that stands for their driver, or else its name. */ -}}
{{- define "devices"}}
      SELECT d.*, coalesce(c.resource, d.driver) AS resource
      FROM (SELECT *, max(pool_generation) OVER (PARTITION BY cluster, snapshot_ts, driver, device_pool) AS newest FROM {{table (print . "devices")}}) d
      LEFT JOIN ({{template "driver names" .}}) c ON c.driver = d.driver AND c.cluster = d.cluster AND c.snapshot_ts = d.snapshot_ts
      WHERE d.pool_generation IS NOT DISTINCT FROM d.newest
{{- end -}}

{{- define "driver names" -}}
SELECT cluster, snapshot_ts, coalesce(driver, name) AS driver, min(extended_resource) AS resource
        FROM {{table (print . "device_classes")}} GROUP BY cluster, snapshot_ts, coalesce(driver, name)
{{- end -}}

{{- /* A pod that asks for an extended resource gets a claim for it too, so the larger of the two counts. */ -}}
{{- define "pod resources" -}}
{{- if has (print . "devices") (print . "device_allocations") -}}
SELECT cluster, snapshot_ts, pod_uid, resource, max(req) AS req, max(lim) AS lim FROM (
{{end -}}
SELECT cluster, snapshot_ts, pod_uid, resource, req, lim FROM {{table (print . "pod_resources")}}
{{- if has (print . "devices") (print . "device_allocations")}}
    UNION ALL
    SELECT cluster, snapshot_ts, pod_uid, resource, CAST(sum(devices) AS DOUBLE), CAST(sum(devices) AS DOUBLE)
    FROM (
      -- A claim that several pods share counts once, for a bound one if there is any.
      SELECT c.cluster, c.snapshot_ts, c.namespace, c.claim_name, substr(min(concat(CASE WHEN p.awaits_node = 1 THEN 'b' ELSE 'a' END, p.uid)), 2) AS pod_uid
      FROM {{table (print . "pod_resource_claims")}} c
      JOIN {{table (print . "pods")}} p ON p.uid = c.pod_uid AND p.cluster = c.cluster AND p.snapshot_ts = c.snapshot_ts
      WHERE p.holds_resources = 1 OR p.awaits_node = 1
      GROUP BY c.cluster, c.snapshot_ts, c.namespace, c.claim_name
    ) users
    JOIN (
      SELECT cluster, snapshot_ts, a.namespace, a.claim_name, d.resource, 1 AS devices
      FROM {{table (print . "device_allocations")}} a
      JOIN ({{template "devices" .}}) d USING (cluster, snapshot_ts, driver, device_pool, device)
      WHERE coalesce(a.is_admin_access, 0) = 0 AND d.node_name IS NOT NULL
      UNION ALL
      SELECT r.cluster, r.snapshot_ts, r.namespace, r.claim_name, coalesce(n.resource, c.driver, r.device_class), coalesce(r.device_count, 1)
      FROM {{table (print . "device_requests")}} r
      LEFT JOIN {{table (print . "device_classes")}} c ON c.name = r.device_class AND c.cluster = r.cluster AND c.snapshot_ts = r.snapshot_ts
      LEFT JOIN ({{template "driver names" .}}) n ON n.driver = coalesce(c.driver, c.name) AND n.cluster = r.cluster AND n.snapshot_ts = r.snapshot_ts
      LEFT JOIN {{table (print . "device_allocations")}} a ON a.claim_uid = r.claim_uid AND a.cluster = r.cluster AND a.snapshot_ts = r.snapshot_ts
      WHERE a.claim_uid IS NULL
    ) claimed USING (cluster, snapshot_ts, namespace, claim_name)
    GROUP BY cluster, snapshot_ts, pod_uid, resource
  ) asked
  GROUP BY cluster, snapshot_ts, pod_uid, resource
{{- end}}
{{- end -}}
