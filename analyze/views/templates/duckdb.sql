{{define "functions"}}
USE {{.Newest}};
{{range functions}}{{if not .SQLite}}
{{.Definition}}
{{end}}{{end}}{{end}}

{{/* Filters on what is made from the file's name alone skip files unopened.
A damaged manifest reads as NULL, which committed then reports. */}}
{{define "manifests" -}}
CREATE OR REPLACE VIEW {{.Files}}.manifests AS
SELECT
  filename AS manifest, url_decode(parse_path(filename)[-2][9:]) AS cluster, parse_path(filename)[-2] AS folder,
  epoch_ms(strptime(parse_filename(filename), '%Y%m%dT%H%M%SZ.json')) // 1000 AS snapshot_ts,
  from_json(json, '{
    "format_version": "INTEGER", "kubesnap_version": "VARCHAR", "cluster": "VARCHAR", "cluster_uid": "VARCHAR",
    "snapshot_ts": "BIGINT", "time_source": "VARCHAR", "source": "VARCHAR", "origin": "VARCHAR",
    "server_version": "VARCHAR", "namespaces": ["VARCHAR"], "digest": "VARCHAR",
    "kinds": [{"group": "VARCHAR", "kind": "VARCHAR", "outcome": "VARCHAR", "optional": "BOOLEAN"}],
    "files": [{"table": "VARCHAR", "path": "VARCHAR", "rows": "BIGINT", "bytes": "BIGINT"}]}') AS m
FROM read_ndjson_objects({{quote (print .Root "snapshots/cluster=*/????????T??????Z.json")}},
  filename = true, hive_partitioning = false, ignore_errors = true);
{{- end}}

{{define "each_file"}}(SELECT *, unnest(m.files) AS f FROM {{.Files}}.committed){{end}}
{{define "first_file"}}m.files[1]{{end}}
{{define "any_kind"}}len(list_filter(m.kinds, lambda k: {{.}})) > 0{{end}}
{{define "rows_of"}}list_filter(m.files, lambda f: f."table" = '{{.}}')[1]."rows"{{end}}
{{define "bytes"}}CAST(list_sum(list_transform(m.files, lambda f: f.bytes)) AS BIGINT){{end}}

{{/* A declared schema, unlike union_by_name, opens no file to plan a query. It rules out
hive_partitioning, and leaves the planner to be told that the table is the large side of a join. */}}
{{define "table" -}}
CREATE OR REPLACE VIEW {{.Files}}.{{.Name}} AS
SELECT *, url_decode(parse_path(filename)[-3][9:]) AS cluster, TRY_CAST(parse_path(filename)[-2][13:] AS BIGINT) AS snapshot_ts
FROM read_parquet({{quote (print .Root .Name "/cluster=*/snapshot_ts=*/????????T??????Z-????????.parquet")}},
  filename = true, hive_partitioning = false, explicit_cardinality = 1000000000, schema = MAP {
  {{- range $i, $column := .Columns}}{{if $i}},{{end}}
    '{{.Name}}': {name: '{{.Name}}', type: '{{type .Type}}', default_value: NULL}
  {{- end}}});
{{- end}}

{{define "join" -}}
{{.Files}}.listed l JOIN {{.Files}}.{{.Name}} t ON t.filename = regexp_replace(l.manifest, 'snapshots/[^/]*/[^/]*$', '') || l.path
{{- end}}
