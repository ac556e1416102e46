SELECT DISTINCT name FROM {{table "objects"}} WHERE kind = {{quote .Kind.Name}} ORDER BY name
