-- The groups that each node is in, its state, and the devices that DRA serves on it.
SELECT name, pool, zone, region, instance_type, capacity_type, is_spot, is_ready, is_cordoned
{{- if has "devices" "device_allocations"}},
  (SELECT histogram(resource) FROM ({{template "devices" ""}}) d WHERE d.node_name = n.name) AS devices
{{- end}}
FROM {{table "nodes"}} n
