-- The groups that each node is in, and its state.
SELECT name, pool, zone, instance_type, capacity_type, is_spot, is_ready, is_cordoned
FROM {{table "nodes"}}
