{{define "security"}} SECURITY INVOKER{{end}}

{{define "manifests" -}}
DROP TABLE IF EXISTS {{.Files}}.snapshots;
CREATE TABLE {{.Files}}.snapshots (value VARCHAR, cluster VARCHAR)
WITH (format = 'TEXTFILE', partitioned_by = ARRAY['cluster'], external_location = {{quote (print .Root "snapshots")}});

-- A snapshot shows once both of these have its partition, and so every table has.
{{- range list "synced_first" "synced_last"}}
DROP TABLE IF EXISTS {{$.Files}}.{{.}};
CREATE TABLE {{$.Files}}.{{.}} (uid VARCHAR, cluster VARCHAR, snapshot_ts BIGINT)
WITH (format = 'PARQUET', partitioned_by = ARRAY['cluster', 'snapshot_ts'], external_location = {{quote (print $.Root $.Anchor)}});
{{- end}}

-- Trino decodes each byte of a folder's name as one character.
CREATE OR REPLACE VIEW {{.Files}}.manifests SECURITY INVOKER AS
SELECT * FROM (SELECT
  "$path" AS manifest,
  url_decode(replace(replace(replace(replace(replace(url_encode(cluster),
    '%C3%B', '%F'), '%C3%A', '%E'), '%C3%9', '%D'), '%C3%8', '%C'), '%C2%', '%')) AS cluster,
  cluster AS folder,
  CAST(to_unixtime(try(parse_datetime(regexp_extract("$path", '[^/]*$'), 'yyyyMMdd''T''HHmmssZ''.json'''))) AS BIGINT) AS snapshot_ts,
  try(CAST(json_parse(value) AS ROW(
    format_version INTEGER, kubesnap_version VARCHAR, cluster VARCHAR, cluster_uid VARCHAR,
    snapshot_ts BIGINT, time_source VARCHAR, source VARCHAR, origin VARCHAR,
    server_version VARCHAR, namespaces ARRAY(VARCHAR), digest VARCHAR,
    kinds ARRAY(ROW("group" VARCHAR, kind VARCHAR, outcome VARCHAR, optional BOOLEAN)),
    files ARRAY(ROW("table" VARCHAR, path VARCHAR, "rows" BIGINT, bytes BIGINT))))) AS m
FROM {{.Files}}.snapshots
WHERE regexp_like("$path", '/\d{8}T\d{6}Z\.json$'))
WHERE (folder, snapshot_ts) IN (
  SELECT * FROM {{.Files}}."synced_first$partitions" INTERSECT SELECT * FROM {{.Files}}."synced_last$partitions");
{{- end}}

{{define "first_file"}}element_at(m.files, 1){{end}}
{{define "each_file"}}{{.Files}}.committed CROSS JOIN UNNEST(m.files) AS f("table", path, "rows", bytes){{end}}
{{define "any_kind"}}any_match(m.kinds, k -> {{.}}){{end}}
{{define "rows_of"}}element_at(filter(m.files, f -> f."table" = '{{.}}'), 1)."rows"{{end}}
{{define "bytes"}}reduce(m.files, BIGINT '0', (total, f) -> total + f.bytes, total -> total){{end}}

{{define "table" -}}
DROP TABLE IF EXISTS {{.Files}}.{{.Name}};
CREATE TABLE {{.Files}}.{{.Name}} ({{range .Columns}}{{name .Name}} {{type .Type}}, {{end}}cluster VARCHAR, snapshot_ts BIGINT)
WITH (format = 'PARQUET', partitioned_by = ARRAY['cluster', 'snapshot_ts'], external_location = {{quote (print .Root .Name)}});
{{- end}}

{{/* Trino holds a join's right side in memory. */}}
{{define "join" -}}
{{.Files}}.{{.Name}} t JOIN {{.Files}}.listed l
  ON t.cluster = l.folder AND t.snapshot_ts = l.snapshot_ts AND regexp_extract(t."$path", '[^/]*$') = l.file_name
{{- end}}

{{/* The mode FULL fails on a known partition that Trino would have encoded otherwise, such as %50rod. */}}
{{define "finish"}}
-- Run these again, in this order, to see later snapshots.
{{- range $table := concat (list "snapshots" "synced_first") .Stored (list "synced_last")}}{{range list "DROP" "ADD"}}
CALL {{$.Catalog}}system.sync_partition_metadata('{{trimPrefix $.Files $.Catalog}}', '{{$table}}', '{{.}}');
{{- end}}{{end}}
{{end}}
