-- Format 2 of state.sqlite. The outbox's rows stay as they are, and migrate with the history.
-- store/repacking.py moves the rows of the tables old_* to the new ones, and drops the old.

UPDATE pages SET page = json_set(page, '$.reason_code', 'gone')
WHERE json_valid(page) AND substr(json_extract(page, '$.reason'), 1, 8) IN ('HTTP 404', 'HTTP 410');

ALTER TABLE pages RENAME TO old_pages;
ALTER TABLE addresses RENAME TO old_addresses;
DROP INDEX new_pages;
DROP INDEX due_pages;
DROP INDEX sampled_pages;
DROP INDEX retried_pages;
DROP INDEX pages_by_text;
DROP INDEX pages_by_canonical;
DROP INDEX pages_by_original;
DROP TRIGGER page_added;
DROP TRIGGER page_requeued;
DELETE FROM queue_sizes;

-- `page` is the whole Page, packed by store/rows.py; the other columns are what is searched by.
CREATE TABLE pages (
    page_id INTEGER PRIMARY KEY,
    site TEXT NOT NULL,
    host TEXT NOT NULL,  -- this and `rank` are blank outside the queue 'new'
    queue TEXT,
    tier INTEGER NOT NULL,
    rank REAL NOT NULL,
    due_at REAL,
    text_hash INTEGER,  -- shortened by `rows.text_key`
    canonical_url TEXT,
    alias_of INTEGER,
    trouble TEXT,  -- the reason's code, if the page is to be retried
    is_missing INTEGER NOT NULL,  -- it was not found, and has yet to be taken for removed
    page BLOB NOT NULL,
    seal INTEGER NOT NULL,  -- see store/seals.py
    -- A scramble of page_id: its lowest values are a stable random sample.
    lot INTEGER AS (page_id * 2654435761 % 4294967296)
);
CREATE INDEX new_pages ON pages (site, host, tier, rank DESC) WHERE queue = 'new';
CREATE INDEX due_pages ON pages (site, due_at) WHERE queue = 'revisit';
CREATE INDEX sampled_pages ON pages (site, lot) WHERE queue = 'revisit';
CREATE INDEX retried_pages ON pages (due_at) WHERE queue = 'retry';
CREATE INDEX pages_by_text ON pages (text_hash) WHERE text_hash IS NOT NULL;
CREATE INDEX pages_by_canonical ON pages (canonical_url) WHERE canonical_url IS NOT NULL;
CREATE INDEX pages_by_original ON pages (alias_of) WHERE alias_of IS NOT NULL;

CREATE TRIGGER page_added AFTER INSERT ON pages WHEN new.queue IS NOT NULL BEGIN
    INSERT INTO queue_sizes VALUES (new.site, new.queue, new.host, 1)
    ON CONFLICT DO UPDATE SET pages = pages + 1;
END;
CREATE TRIGGER page_requeued AFTER UPDATE OF site, queue, host ON pages BEGIN
    UPDATE queue_sizes SET pages = pages - 1
    WHERE (site, queue, host) = (old.site, old.queue, old.host);
    INSERT INTO queue_sizes SELECT new.site, new.queue, new.host, 1 WHERE new.queue IS NOT NULL
    ON CONFLICT DO UPDATE SET pages = pages + 1;
END;

-- Current and former addresses, by `rows.address_key`.
CREATE TABLE addresses (
    url_hash BLOB PRIMARY KEY, page_id INTEGER NOT NULL, seal INTEGER NOT NULL
) WITHOUT ROWID;

ALTER TABLE bodies ADD COLUMN seal INTEGER;
ALTER TABLE readings ADD COLUMN seal INTEGER;
ALTER TABLE memos ADD COLUMN seal INTEGER;
ALTER TABLE outbox ADD COLUMN seal INTEGER;
