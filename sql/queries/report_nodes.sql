-- What the map of nodes says of each besides its figures, which are those of capacity --by node.
SELECT name, coalesce(pool, '') AS pool, coalesce(instance_type, '') AS instance_type, coalesce(zone, '') AS zone,
  is_spot, is_ready, is_cordoned
FROM {{table "nodes"}}
