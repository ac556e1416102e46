-- The keys of the labels on namespaces.
SELECT DISTINCT unnest(map_keys(labels)) AS key FROM {{table "history.namespaces"}}
