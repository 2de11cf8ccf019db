-- Format 2 of history.duckdb: its new tables and columns. store/migrations.py fills them in for
-- the rows of format 1.

-- `reason` is worded for people; `reason_code` is what programs test.
ALTER TABLE log.visits ADD COLUMN reason_code VARCHAR;
ALTER TABLE log.pages ADD COLUMN reason_code VARCHAR;
