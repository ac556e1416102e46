-- `yes` if the condition holds, else `no`.
-- Example: iif(2 > 1, 'more', 'less') => more
CREATE OR REPLACE MACRO iif(condition, yes, no) AS CASE WHEN condition THEN yes ELSE no END;

-- A sum that is 0, not NULL, over no values.
-- Example: total(NULL) => 0
CREATE OR REPLACE MACRO total(number) AS coalesce(sum(CAST(number AS DOUBLE)), 0);

-- Epoch seconds as `YYYY-MM-DD HH:MM:SS` in UTC. The modifier must be `'unixepoch'`.
-- Example: datetime(1772503200, 'unixepoch') => 2026-03-03 02:00:00
CREATE OR REPLACE MACRO datetime(ts, modifier) AS
  CASE WHEN modifier = 'unixepoch' THEN replace(rtrim(to_utc(ts), 'Z'), 'T', ' ')
  ELSE error('datetime() takes only the modifier ''unixepoch''') END;

-- A time in text as epoch seconds. With `'now'` or no argument, the current time.
-- Example: unixepoch('2026-03-03 02:00:00') => 1772503200
CREATE OR REPLACE MACRO unixepoch(text := 'now') AS
  CASE WHEN CAST(text AS VARCHAR) = 'now' THEN now() ELSE from_utc(text) END;
