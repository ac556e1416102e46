{{/* With no PARTITIONED BY, Spark finds the partitions in the folders, with the declared
types, and needs no MSCK REPAIR TABLE after each snapshot. */}}
{{define "manifests" -}}
DROP TABLE IF EXISTS {{.Files}}.snapshots;
CREATE TABLE {{.Files}}.snapshots (value STRING, cluster STRING)
USING text OPTIONS (wholetext 'true', pathGlobFilter '????????T??????Z.json') LOCATION {{quote (print .Root "snapshots")}};

-- Spark decodes each byte of a folder's name as one character.
CREATE OR REPLACE VIEW {{.Files}}.manifests AS
SELECT
  url_decode(replace(_metadata.file_path, '+', '%2B')) AS manifest,
  decode(encode(cluster, 'ISO-8859-1'), 'UTF-8') AS cluster, cluster AS folder,
  unix_seconds(to_timestamp(_metadata.file_name, 'yyyyMMdd\'T\'HHmmssX\'.json\'')) AS snapshot_ts,
  from_json(value, '
    format_version INTEGER, kubesnap_version STRING, cluster STRING, cluster_uid STRING,
    snapshot_ts BIGINT, time_source STRING, source STRING, origin STRING,
    server_version STRING, namespaces ARRAY<STRING>, digest STRING,
    kinds ARRAY<STRUCT<`group`: STRING, kind: STRING, outcome: STRING, optional: BOOLEAN>>,
    files ARRAY<STRUCT<`table`: STRING, path: STRING, `rows`: BIGINT, bytes: BIGINT>>') AS m
FROM {{.Files}}.snapshots;
{{- end}}

{{define "each_file"}}{{.Files}}.committed LATERAL VIEW explode(m.files) each_file AS f{{end}}
{{define "first_file"}}get(m.files, 0){{end}}
{{define "any_kind"}}size(filter(m.kinds, k -> {{.}})) > 0{{end}}
{{define "rows_of"}}get(filter(m.files, f -> f.`table` = '{{.}}'), 0).`rows`{{end}}
{{define "bytes"}}aggregate(m.files, 0L, (total, f) -> total + f.bytes){{end}}

{{define "table" -}}
DROP TABLE IF EXISTS {{.Files}}.{{.Name}};
CREATE TABLE {{.Files}}.{{.Name}} ({{range .Columns}}{{name .Name}} {{type .Type}}, {{end}}cluster STRING, snapshot_ts BIGINT)
USING parquet OPTIONS (pathGlobFilter '*.parquet') LOCATION {{quote (print .Root .Name)}};
{{- end}}

{{/* Spark skips partitions for a join only if its other side is broadcast. */}}
{{define "hint"}}/*+ BROADCAST(l) */ {{end}}

{{/* The manifests are listed first, so that the table's listing has all their files. */}}
{{define "join" -}}
{{.Files}}.listed l JOIN {{.Files}}.{{.Name}} t
  ON t.cluster = l.folder AND t.snapshot_ts = l.snapshot_ts AND t._metadata.file_name = l.file_name
{{- end}}
