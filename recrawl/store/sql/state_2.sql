-- Format 2 of state.sqlite. The outbox's rows stay as they are, and migrate with the history.

UPDATE pages SET page = json_set(page, '$.reason_code', 'gone')
WHERE json_valid(page) AND substr(json_extract(page, '$.reason'), 1, 8) IN ('HTTP 404', 'HTTP 410');

-- See store/seals.py.
ALTER TABLE pages ADD COLUMN seal INTEGER;
ALTER TABLE addresses ADD COLUMN seal INTEGER;
ALTER TABLE bodies ADD COLUMN seal INTEGER;
ALTER TABLE readings ADD COLUMN seal INTEGER;
ALTER TABLE memos ADD COLUMN seal INTEGER;
ALTER TABLE outbox ADD COLUMN seal INTEGER;

ALTER TABLE pages ADD COLUMN trouble AS (json_extract(page, '$.reason_code'));
ALTER TABLE pages ADD COLUMN is_missing AS (
    json_extract(page, '$.missing_since') AND json_type(page, '$.removed_at') IS NOT 'real'
);
