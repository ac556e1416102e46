-- The groups by which nodes can be lost.
SELECT name, pool, zone, is_spot
FROM nodes
