-- Format 1 of state.sqlite. All of it but the outbox can be rebuilt from the history.

-- `page` is the whole Page as JSON; the other columns are copies of what is searched by.
CREATE TABLE pages (
    page_id INTEGER PRIMARY KEY,
    site TEXT NOT NULL,
    host TEXT NOT NULL,
    queue TEXT,
    tier INTEGER NOT NULL,
    rank REAL NOT NULL,
    due_at REAL,
    lot INTEGER NOT NULL,  -- a scramble of page_id: its lowest values are a stable random sample
    text_hash TEXT,
    canonical_url TEXT,
    alias_of INTEGER,
    page TEXT NOT NULL
);
CREATE INDEX new_pages ON pages (site, host, tier, rank DESC) WHERE queue = 'new';
CREATE INDEX due_pages ON pages (site, due_at) WHERE queue = 'revisit';
CREATE INDEX sampled_pages ON pages (site, lot) WHERE queue = 'revisit';
CREATE INDEX retried_pages ON pages (due_at) WHERE queue = 'retry';
CREATE INDEX pages_by_text ON pages (text_hash) WHERE text_hash IS NOT NULL;
CREATE INDEX pages_by_canonical ON pages (canonical_url) WHERE canonical_url IS NOT NULL;
CREATE INDEX pages_by_original ON pages (alias_of) WHERE alias_of IS NOT NULL;

-- How many pages each queue holds, so that no run has to count them.
CREATE TABLE queue_sizes (
    site TEXT, queue TEXT, host TEXT, pages INTEGER NOT NULL, PRIMARY KEY (site, queue, host)
) WITHOUT ROWID;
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

-- Current and former addresses.
CREATE TABLE addresses (url TEXT PRIMARY KEY, page_id INTEGER NOT NULL) WITHOUT ROWID;

-- What the next comparison needs. Bodies have a table of their own, as they seldom change.
CREATE TABLE bodies (
    page_id INTEGER PRIMARY KEY,
    content_type TEXT NOT NULL,
    key_hash TEXT NOT NULL,
    delta_hash TEXT,
    delta BLOB,
    key BLOB NOT NULL
);
CREATE TABLE readings (page_id INTEGER PRIMARY KEY, memory BLOB, links BLOB);

-- The near-duplicate index.
CREATE TABLE simhashes (page_id INTEGER PRIMARY KEY, simhash INTEGER NOT NULL);
CREATE TABLE simhash_keys (
    key INTEGER NOT NULL, page_id INTEGER NOT NULL, PRIMARY KEY (key, page_id)
) WITHOUT ROWID;

CREATE TABLE memos (
    topic TEXT NOT NULL, name TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (topic, name)
);

-- Rows on their way to the history. AUTOINCREMENT: a `seq` is never used twice.
CREATE TABLE outbox (seq INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, row TEXT NOT NULL);
