{{- /* The whole script. Each engine's file defines the parts in which they differ. */ -}}
-- A kubesnap archive for {{engine}}. The statements may be run again at any time.
CREATE SCHEMA IF NOT EXISTS {{.Newest}};
CREATE SCHEMA IF NOT EXISTS {{.History}};
CREATE SCHEMA IF NOT EXISTS {{.Files}};
{{block "functions" .}}{{template "functions.sql" .}}{{end}}
{{template "listing" .}}

CREATE OR REPLACE VIEW {{.History}}.snapshots{{template "security"}} AS
SELECT
  m.source AS source,
  CASE WHEN is_partial THEN 'partial' ELSE 'complete' END AS status,
  CASE WHEN is_partial THEN 1 ELSE 0 END AS is_partial,
  CASE WHEN pods IS NOT NULL AND NOT lacks_pods AND m.namespaces IS NULL THEN 1 ELSE 0 END AS has_all_pods,
  nodes, pods, objects, bytes, m.namespaces AS namespaces, m.time_source AS time_source, m.origin AS origin,
  m.server_version AS server_version, m.cluster_uid AS cluster_uid, m.kubesnap_version AS kubesnap_version,
  m.digest AS digest, cluster, snapshot_ts
FROM (
  SELECT m, cluster, snapshot_ts,
    {{- $incomplete := "k.outcome IN ('forbidden', 'failed', 'salvaged')"}}
    {{template "any_kind" print $incomplete " AND k.optional IS NULL"}} AS is_partial,
    {{template "any_kind" print $incomplete " AND k.kind = 'Pod' AND k." (name "group") " IS NULL"}} AS lacks_pods,
    {{- range list "nodes" "pods" "objects"}}
    {{template "rows_of" .}} AS {{.}},
    {{- end}}
    {{template "bytes"}} AS bytes
  FROM {{.Files}}.committed
) snapshot;

CREATE OR REPLACE VIEW {{.Newest}}.snapshots{{template "security"}} AS SELECT * FROM {{.History}}.snapshots;
{{range .Tables}}
{{if .HasFiles}}{{template "table" .}}{{else}}-- No snapshot has {{.Name}} yet. Its views are empty, and fail once one does.{{end}}
CREATE OR REPLACE VIEW {{.History}}.{{.Name}}{{template "security"}} AS
{{template "rows" .}};
CREATE OR REPLACE VIEW {{.Newest}}.{{.Name}}{{template "security"}} AS
{{template "rows" .}} AND l.is_newest;
{{end}}
{{- range $view := views}}{{range $schema := list $.History $.Newest}}
CREATE OR REPLACE VIEW {{$schema}}.{{$view.Name}}{{template "security"}} AS
WITH {{range $i, $table := $view.Reads}}{{if $i}}, {{end}}{{$table}} AS (SELECT * FROM {{$schema}}.{{$table}}){{end}}
{{$view.Select}};
{{end}}{{end}}
{{- range .Records}}
CREATE SCHEMA IF NOT EXISTS {{.Files}};
{{template "listing" .}}
{{range $table := .Tables}}{{template "table" .}}
{{- /* While a compaction is under way, two files hold a change. */}}
CREATE OR REPLACE VIEW {{.History}}.{{.Name}}{{template "security"}} AS
SELECT {{range .Columns}}{{name .Name}}, {{end}}cluster FROM (
{{- if .HasColumn "sequence"}}SELECT *, row_number() OVER (PARTITION BY cluster, {{name "sequence"}} ORDER BY snapshot_ts) AS copy_number FROM ({{end}}
{{template "rows" .}}) stored{{if .HasColumn "sequence"}}) numbered WHERE copy_number = 1{{end}};
CREATE OR REPLACE VIEW {{.Newest}}.{{.Name}}{{template "security"}} AS SELECT * FROM {{.History}}.{{.Name}};
{{end}}{{template "finish" .}}{{end}}
{{- block "finish" .}}{{end}}
USE {{.Newest}};

{{- define "listing" -}}
{{template "manifests" .}}

CREATE OR REPLACE VIEW {{.Files}}.committed{{template "security"}} AS
SELECT *, snapshot_ts = max(snapshot_ts) OVER (PARTITION BY cluster) AS is_newest
FROM {{.Files}}.manifests
{{- /* This names neither cluster nor snapshot_ts: Trino would put a query's constant in their place. */}}
WHERE CASE
  WHEN manifest NOT LIKE '%Z.json' THEN false
  WHEN m.format_version > {{format}}
    THEN {{fail "manifest || ' is in a later format: upgrade kubesnap, and print the views again'"}}
  WHEN m.format_version = {{format}} AND m.cluster = url_decode(regexp_extract(manifest, 'cluster=([^/]*)/[^/]*$', 1))
    AND ({{if .Only}}{{template "first_file"}} IS NULL OR {{end}}{{template "first_file"}}.path LIKE '%=' || CAST(m.snapshot_ts AS {{string}}) || '/' || regexp_extract(manifest, '([^/]*)[.]json$', 1) || '%')
    THEN true
  ELSE {{fail "manifest || ' is damaged: run kubesnap verify'"}}
END;

CREATE OR REPLACE VIEW {{.Files}}.listed{{template "security"}} AS
SELECT cluster, snapshot_ts, is_newest, manifest, folder, f.{{name "table"}} AS table_name, f.path AS path,
  regexp_extract(f.path, '[^/]*$', 0) AS file_name
FROM {{template "each_file" .}};
{{- end}}

{{- define "rows"}}
{{- if .HasFiles -}}
SELECT {{template "hint"}}{{range .Columns}}t.{{name .Name}}, {{end}}l.cluster, l.snapshot_ts
FROM {{template "join" .}}
WHERE l.table_name = '{{.Name}}'
{{- else -}}
SELECT {{range .Columns}}CAST(NULL AS {{type .Type}}) AS {{name .Name}}, {{end}}l.cluster, l.snapshot_ts
FROM {{.Files}}.listed l
WHERE CASE WHEN l.table_name = '{{.Name}}'
  THEN {{fail "'the archive now has ' || l.table_name || ': print the views again'"}} ELSE l.table_name IS NULL END
{{- end}}
{{- end}}

{{- define "security"}}{{end}}
{{- define "hint"}}{{end}}
