-- The current time as an integer, in epoch seconds. Age at capture is `snapshot_ts - creation_ts`.
-- Example: now() > 1772503200 => true
CREATE OR REPLACE MACRO now() AS epoch_ms(get_current_timestamp()) // 1000;

-- Epoch seconds as RFC 3339 text in UTC, whatever the local time zone.
-- Example: to_utc(1772503200) => 2026-03-03T02:00:00Z
CREATE OR REPLACE MACRO to_utc(ts) AS
  strftime(make_timestamp(TRY_CAST(floor(CAST(ts AS DOUBLE)) AS BIGINT) * 1000000), '%Y-%m-%dT%H:%M:%SZ');

-- RFC 3339 text, or a date, as epoch seconds. A time without a zone is UTC. NULL for other text.
-- Example: from_utc('2026-03-03T02:00:00Z') => 1772503200
CREATE OR REPLACE MACRO from_utc(text) AS
  list_transform(
    [regexp_extract(trim(CAST(text AS VARCHAR), '" '),
      '^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.\d+)? ?(?:Z|([+-])(\d\d):?(\d\d)?)?)?$',
      ['day', 'clock', 'seconds', 'sign', 'hours', 'minutes'])],
    lambda part:
      epoch_ms(TRY_CAST(part['day'] || ' ' || coalesce(nullif(part['clock'], ''), '00:00')
        || coalesce(nullif(part['seconds'], ''), ':00') AS TIMESTAMP)) // 1000
      - CAST(part['sign'] || '0' || part['hours'] AS BIGINT) * 3600
      - CAST(part['sign'] || '0' || part['minutes'] AS BIGINT) * 60
  )[1];

-- Seconds as kubectl prints an AGE: `119s`, `2m`, `179m`, `4h30m`, `47h`, `5d`, `2y3d`. A negative age keeps its sign.
-- Example: to_age(16200) => 4h30m
CREATE OR REPLACE MACRO to_age(seconds) AS
  CASE WHEN CAST(seconds AS DOUBLE) <= -1 THEN '-' ELSE '' END || list_transform(
    [TRY_CAST(floor(abs(CAST(seconds AS DOUBLE))) AS BIGINT)],
    lambda s: CASE
      WHEN s < 120 THEN s || 's'
      WHEN s < 600 THEN (s // 60) || 'm' || coalesce(nullif(s % 60, 0) || 's', '')
      WHEN s < 10800 THEN (s // 60) || 'm'
      WHEN s < 28800 THEN (s // 3600) || 'h' || coalesce(nullif(s // 60 % 60, 0) || 'm', '')
      WHEN s < 172800 THEN (s // 3600) || 'h'
      WHEN s < 691200 THEN (s // 86400) || 'd' || coalesce(nullif(s // 3600 % 24, 0) || 'h', '')
      WHEN s < 63072000 THEN (s // 86400) || 'd'
      WHEN s < 252288000 THEN (s // 31536000) || 'y' || coalesce(nullif(s // 86400 % 365, 0) || 'd', '')
      ELSE (s // 31536000) || 'y'
    END
  )[1];

-- An age in `y`, `w`, `d`, `h`, `m` and `s`, in that order, as seconds. A year is 365 days. NULL for other text.
-- Example: from_age('4h30m') => 16200
CREATE OR REPLACE MACRO from_age(text) AS
  list_transform(
    [regexp_extract(trim(CAST(text AS VARCHAR), '" '),
      '^((-?)(?:(\d+)y)?(?:(\d+)w)?(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?)$',
      ['whole', 'sign', 'y', 'w', 'd', 'h', 'm', 's'])],
    lambda part: CASE WHEN part['whole'] <> part['sign'] THEN CAST(part['sign'] || '1' AS BIGINT) * (
        CAST('0' || part['y'] AS BIGINT) * 31536000 + CAST('0' || part['w'] AS BIGINT) * 604800
      + CAST('0' || part['d'] AS BIGINT) * 86400 + CAST('0' || part['h'] AS BIGINT) * 3600
      + CAST('0' || part['m'] AS BIGINT) * 60 + CAST('0' || part['s'] AS BIGINT))
    END
  )[1];

-- Bytes in binary units, to one decimal: `1023`, `1Ki`, `3.4Mi`, `15.6Gi`, `-2Gi`. What rounds to 1024 moves up a unit.
-- Example: to_size(3565158) => 3.4Mi
CREATE OR REPLACE MACRO to_size(bytes) AS
  list_transform(
    [CAST(bytes AS DOUBLE)],
    lambda b: replace(CASE
      WHEN NOT isfinite(b) THEN NULL
      WHEN abs(b) < 1023.5 THEN CAST(CAST(round(b) AS BIGINT) AS VARCHAR)
      WHEN abs(b) / 1024 * 10 < 10239.5 THEN round(b / 1024 * 10) / 10 || 'Ki'
      WHEN abs(b) / 1048576 * 10 < 10239.5 THEN round(b / 1048576 * 10) / 10 || 'Mi'
      WHEN abs(b) / 1073741824 * 10 < 10239.5 THEN round(b / 1073741824 * 10) / 10 || 'Gi'
      WHEN abs(b) / 1099511627776 * 10 < 10239.5 THEN round(b / 1099511627776 * 10) / 10 || 'Ti'
      WHEN abs(b) / 1125899906842624 * 10 < 10239.5 THEN round(b / 1125899906842624 * 10) / 10 || 'Pi'
      ELSE round(b / 1152921504606846976 * 10) / 10 || 'Ei'
    END, '.0', '')
  )[1];

-- Cores to the nearest thousandth: `75m` below one core, else `1.5`, `12`.
-- Example: to_cpu(0.075) => 75m
CREATE OR REPLACE MACRO to_cpu(cores) AS
  list_transform(
    [TRY_CAST(round(CAST(cores AS DOUBLE) * 1000) AS BIGINT)],
    lambda milli: CASE
      WHEN milli % 1000 = 0 THEN CAST(milli // 1000 AS VARCHAR)
      WHEN abs(milli) < 1000 THEN milli || 'm'
      ELSE rtrim(printf('%.3f', milli / 1000), '0')
    END
  )[1];

-- Any Kubernetes quantity as a number: `500m`, `128M`, `1.5Gi`, `1e3`, `100k`, `250000n`. NULL for other text.
-- Example: quantity('1.5Gi') => 1610612736
CREATE OR REPLACE MACRO quantity(text) AS
  list_transform(
    list_transform(
      [regexp_extract(trim(CAST(text AS VARCHAR), '" '),
        '^([+-]?)(\d+\.?\d*|\.\d+)(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,9}))?$',
        ['sign', 'digits', 'binary', 'decimal', 'exponent'])],
      lambda part: {
        'sign': CAST(part['sign'] || '1' AS DOUBLE),
        'digits': nullif(part['digits'], ''),
        'factor': CASE WHEN part['binary'] = '' THEN 1 ELSE pow(1024, instr('KMGTPE', part['binary'])) END,
        'exponent': CASE WHEN part['decimal'] = '' THEN coalesce(TRY_CAST(part['exponent'] AS INTEGER), 0)
          ELSE 3 * (instr('num kMGTPE', part['decimal']) - 4) END
      }),
    /* Kubernetes rounds up to a billionth, and caps binary quantities at 2^63. */
    lambda q: q['sign'] * CASE
      WHEN TRY_CAST(q['digits'] || 'e' || (q['exponent'] + 9) AS DOUBLE) * q['factor'] % 1 <> 0
        THEN ceil(TRY_CAST(q['digits'] || 'e' || (q['exponent'] + 9) AS DOUBLE) * q['factor']) / 1e9
      WHEN q['factor'] > 1 THEN least(CAST(q['digits'] AS DOUBLE) * q['factor'], pow(2, 63))
      ELSE TRY_CAST(q['digits'] || 'e' || q['exponent'] AS DOUBLE)
    END
  )[1];

-- Whether a row of `pod_tolerations` tolerates a row of `node_taints`, as the scheduler decides it. Pass the tables' names or aliases. NULL for a row that an outer join did not find.
-- Example: tolerates({key: 'gpu', operator: 'Exists', value: NULL, effect: NULL}, {key: 'gpu', value: 'a100', effect: 'NoSchedule'}) => true
CREATE OR REPLACE MACRO tolerates(toleration, taint) AS
  CASE
    WHEN (taint).key IS NULL
      OR coalesce((toleration).key, (toleration).operator, (toleration).value, (toleration).effect) IS NULL THEN NULL
    WHEN coalesce((toleration).effect, '') NOT IN ('', coalesce((taint).effect, '')) THEN false
    WHEN coalesce((toleration).key, '') NOT IN ('', (taint).key) THEN false
    WHEN (toleration).operator = 'Exists' THEN true
    WHEN coalesce((toleration).operator, '') IN ('', 'Equal')
      THEN coalesce((toleration).value, '') = coalesce((taint).value, '')
    WHEN regexp_full_match(concat((toleration).value, ' ', (taint).value), '(0|-?[1-9]\d*) (0|-?[1-9]\d*)')
      THEN coalesce(CASE (toleration).operator
        WHEN 'Lt' THEN TRY_CAST((taint).value AS BIGINT) < TRY_CAST((toleration).value AS BIGINT)
        WHEN 'Gt' THEN TRY_CAST((taint).value AS BIGINT) > TRY_CAST((toleration).value AS BIGINT)
      END, false)
    ELSE false
  END;
