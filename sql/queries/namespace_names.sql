-- The namespaces that a snapshot shows to exist.
SELECT namespace FROM pods WHERE namespace IS NOT NULL
UNION
SELECT name FROM namespaces
ORDER BY 1
