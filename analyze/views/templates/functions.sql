{{- /* kubesnap's functions (sql/functions.sql) for Spark and Trino, in the SQL that both take. */}}
CREATE OR REPLACE FUNCTION {{.Newest}}.to_utc(ts DOUBLE) RETURNS {{string}}
RETURN CASE WHEN abs(ts) < 1e12 THEN CAST({{dateOf "floor(ts / 86400)"}} AS {{string}})
  || 'T' || lpad({{digits "floor(ts / 3600) - floor(ts / 86400) * 24"}}, 2, '0')
  || ':' || lpad({{digits "floor(ts / 60) - floor(ts / 3600) * 60"}}, 2, '0')
  || ':' || lpad({{digits "floor(ts) - floor(ts / 60) * 60"}}, 2, '0') || 'Z' END;

{{$p := `(\d{4}-\d\d-\d\d)(?:[T ](\d\d):([0-5]\d)(?::([0-5]\d))?(?:\.\d+)? ?(?:Z|([+-])(\d\d):?(\d\d)?)?)?` -}}
{{$clock := printf "CAST('0' || %s AS BIGINT) * 3600\n  + CAST('0' || %s AS BIGINT) * 60\n  + CAST('0' || %s AS BIGINT)" (group $p 2) (group $p 3) (group $p 4) -}}
CREATE OR REPLACE FUNCTION {{.Newest}}.from_utc(text {{string}}) RETURNS BIGINT
RETURN CASE WHEN {{$clock}} <= 86400
  THEN {{$clock}}
  + CAST({{daysOf "TRY_CAST(%s AS DATE)" (group $p 1)}} AS BIGINT) * 86400
  - CAST({{group $p 5}} || '1' AS BIGINT) * (
    CAST('0' || {{group $p 6}} AS BIGINT) * 3600
    + CAST('0' || {{group $p 7}} AS BIGINT) * 60) END;

{{$s := "abs(seconds)" -}}
CREATE OR REPLACE FUNCTION {{.Newest}}.to_age(seconds DOUBLE) RETURNS {{string}}
RETURN CASE WHEN seconds <= -1 THEN '-' ELSE '' END || regexp_replace(CASE
  WHEN {{$s}} < 120 THEN {{digits "floor(%s)" $s}} || 's'
  WHEN {{$s}} < 600 THEN {{digits "floor(%s / 60)" $s}} || 'm' || {{digits "floor(%s) %% 60" $s}} || 's'
  WHEN {{$s}} < 10800 THEN {{digits "floor(%s / 60)" $s}} || 'm'
  WHEN {{$s}} < 28800 THEN {{digits "floor(%s / 3600)" $s}} || 'h' || {{digits "floor(%s / 60) %% 60" $s}} || 'm'
  WHEN {{$s}} < 172800 THEN {{digits "floor(%s / 3600)" $s}} || 'h'
  WHEN {{$s}} < 691200 THEN {{digits "floor(%s / 86400)" $s}} || 'd' || {{digits "floor(%s / 3600) %% 24" $s}} || 'h'
  WHEN {{$s}} < 63072000 THEN {{digits "floor(%s / 86400)" $s}} || 'd'
  WHEN {{$s}} < 252288000 THEN {{digits "floor(%s / 31536000)" $s}} || 'y' || {{digits "floor(%s / 86400) %% 365" $s}} || 'd'
  WHEN {{$s}} < 9e18 THEN {{digits "floor(%s / 31536000)" $s}} || 'y'
END, '([a-z])0[a-z]', '$1');

{{$p = `((-?)(?:(\d+)y)?(?:(\d+)w)?(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?)` -}}
CREATE OR REPLACE FUNCTION {{.Newest}}.from_age(text {{string}}) RETURNS BIGINT
RETURN CASE WHEN {{group $p 1}} NOT IN ('', '-')
  THEN CAST({{group $p 2}} || '1' AS BIGINT) * (
    CAST('0' || {{group $p 3}} AS BIGINT) * 31536000
    + CAST('0' || {{group $p 4}} AS BIGINT) * 604800
    + CAST('0' || {{group $p 5}} AS BIGINT) * 86400
    + CAST('0' || {{group $p 6}} AS BIGINT) * 3600
    + CAST('0' || {{group $p 7}} AS BIGINT) * 60
    + CAST('0' || {{group $p 8}} AS BIGINT)) END;

CREATE OR REPLACE FUNCTION {{.Newest}}.to_size(bytes DOUBLE) RETURNS {{string}}
RETURN replace(CASE
  WHEN abs(bytes) < 1023.5 THEN {{digits "round(bytes)"}}
  {{- range $i, $unit := list "Ki" "Mi" "Gi" "Ti" "Pi" "Ei"}}{{$tenths := printf "bytes / 1024 / power(1024, %d) * 10" $i}}
  WHEN abs({{$tenths}}) < {{if eq $unit "Ei"}}9e18{{else}}10239.5{{end}} THEN regexp_replace({{digits "round(%s)" $tenths}}, '(.)$', '.$1{{$unit}}')
  {{- end}}
END, '.0', '');

{{$milli := "round(cores * 1000)" -}}
CREATE OR REPLACE FUNCTION {{.Newest}}.to_cpu(cores DOUBLE) RETURNS {{string}}
RETURN CASE WHEN abs(cores) < 9e15 THEN CASE
  WHEN {{$milli}} % 1000 = 0 THEN {{digits "%s / 1000" $milli}}
  WHEN abs({{$milli}}) < 1000 THEN {{digits $milli}} || 'm'
  ELSE regexp_replace(regexp_replace({{digits $milli}}, '(...)$', '.$1'), '0+$', '')
END END;

{{$p = `([+-]?)(\d+\.?\d*|\.\d+)(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,9}))?` -}}
-- The second half of quantity. Kubernetes rounds up to a billionth, and caps binary quantities at 2^63.
CREATE OR REPLACE FUNCTION {{.Files}}.scaled(digits {{string}}, exponent BIGINT, factor DOUBLE) RETURNS DOUBLE
{{$billionths := printf "TRY_CAST(digits || 'e' || %s AS DOUBLE) * factor" (digits "exponent + 9") -}}
RETURN CASE
  WHEN {{$billionths}} % 1 > 0 AND {{$billionths}} < 9e18
    THEN ceil({{$billionths}}) / 1e9
  WHEN factor > 1 THEN least(TRY_CAST(digits AS DOUBLE) * factor, power(2, 63))
  ELSE TRY_CAST(digits || 'e' || {{digits "exponent"}} AS DOUBLE)
END;

CREATE OR REPLACE FUNCTION {{.Newest}}.quantity(text {{string}}) RETURNS DOUBLE
RETURN CAST({{group $p 1}} || '1' AS DOUBLE) * {{.Files}}.scaled(
  {{group $p 2}},
  coalesce(TRY_CAST({{group $p 5}} AS BIGINT),
    3 * (position(rpad({{group $p 4}}, 1, ' ') IN 'num kMGTPE') - 4)),
  power(1024, position(rpad({{group $p 3}}, 1, ' ') IN 'KMGTPE')));
