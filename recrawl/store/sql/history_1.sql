-- Format 1 of history.duckdb. Rows are only ever appended. `seq` orders them across all tables,
-- and where a table logs a changing thing, its row with the highest `seq` is the current one.
-- Times are seconds since the Unix epoch; the views turn them into TIMESTAMPTZ.

CREATE SCHEMA log;

CREATE TABLE log.formats (format INTEGER, software VARCHAR);
CREATE TABLE log.folder (folder_id VARCHAR);
CREATE TABLE log.view_sets (digest VARCHAR);
CREATE TABLE log.batches (last_seq BIGINT);

-- Kept apart from log.pages, which grows with every visit, because every view joins it.
CREATE TABLE log.identities (
    seq BIGINT, page_id BIGINT, url VARCHAR, site VARCHAR, merged_into BIGINT, version_shift INTEGER
);

CREATE TABLE log.pages (
    seq BIGINT, page_id BIGINT, url VARCHAR, site VARCHAR, found_via VARCHAR, first_seen_at DOUBLE,
    status VARCHAR, reason VARCHAR, kind VARCHAR, title VARCHAR,
    found_on VARCHAR, seed BOOLEAN, guessed BOOLEAN, backlog BOOLEAN,
    standing STRUCT(
        depth INTEGER, backlinks INTEGER, cash DOUBLE, pagerank DOUBLE, relevance DOUBLE,
        tunnelled INTEGER
    ),
    tier INTEGER, rank DOUBLE, published_at DOUBLE,
    listed_in VARCHAR, changefreq VARCHAR, priority DOUBLE, vouches_for INTEGER, scroll_s DOUBLE,
    settings_key VARCHAR,
    version INTEGER, text_hash VARCHAR, body_hash VARCHAR, canonical_url VARCHAR,
    fields VARCHAR[][], validators STRUCT(url VARCHAR, etag VARCHAR, last_modified VARCHAR),
    last_visit_at DOUBLE, confirmed_at DOUBLE, read_at DOUBLE, changed_at DOUBLE,
    trail VARCHAR[], variants VARCHAR[], paywalled BOOLEAN, paywall_reported BOOLEAN,
    failures INTEGER, missing_since DOUBLE, removed_at DOUBLE, resume_as VARCHAR,
    alias_of BIGINT, merged_into BIGINT, version_shift INTEGER,
    next_visit_at DOUBLE, rate_per_day DOUBLE, rate_low DOUBLE, rate_high DOUBLE, rate_shape DOUBLE
);

CREATE TABLE log.visits (
    seq BIGINT, page_id BIGINT, run_id BIGINT, visited_at DOUBLE, purpose VARCHAR, outcome VARCHAR,
    reason VARCHAR, http_status INTEGER, redirected_to VARCHAR, etag VARCHAR, last_modified VARCHAR,
    bytes BIGINT, seconds DOUBLE, error VARCHAR, version INTEGER, changed BOOLEAN,
    changed_at DOUBLE, suppressed BOOLEAN
);

CREATE TABLE log.versions (
    seq BIGINT, page_id BIGINT, version INTEGER, first_seen_at DOUBLE, kind VARCHAR, title VARCHAR,
    text VARCHAR USING COMPRESSION zstd, checksum VARCHAR, text_hash VARCHAR, simhash UBIGINT,
    words INTEGER, extractor VARCHAR, published_at DOUBLE, modified_at DOUBLE, author VARCHAR,
    language VARCHAR, noindex BOOLEAN, noarchive BOOLEAN, paywalled BOOLEAN, body_hash VARCHAR,
    content_type VARCHAR, headers VARCHAR[][]
);

-- zstd frames. With a `base_hash`, that body is the frame's raw-content dictionary.
CREATE TABLE log.bodies (seq BIGINT, body_hash VARCHAR, base_hash VARCHAR, data BLOB);

CREATE TABLE log.changes (
    seq BIGINT, page_id BIGINT, run_id BIGINT, kind VARCHAR, not_before DOUBLE, detected_at DOUBLE,
    version INTEGER, title VARCHAR,
    edit STRUCT(
        old_title VARCHAR, new_title VARCHAR, removed_text VARCHAR, added_text VARCHAR,
        words_changed INTEGER, simhash_distance INTEGER, headline_changed BOOLEAN,
        number_changed BOOLEAN, notice_added BOOLEAN
    ),
    detail VARCHAR, changed_at DOUBLE
);

CREATE TABLE log.aliases (seq BIGINT, page_id BIGINT, url VARCHAR, reason VARCHAR, found_at DOUBLE);

-- One link a line. As lists they could not have zstd, and a checkpoint would take ten times as long.
CREATE TABLE log.links (
    seq BIGINT, page_id BIGINT, first_seen_at DOUBLE, urls VARCHAR USING COMPRESSION zstd,
    anchors VARCHAR USING COMPRESSION zstd, nofollow BOOLEAN[]
);

CREATE TABLE log.fields (
    seq BIGINT, page_id BIGINT, version INTEGER, seen_at DOUBLE, name VARCHAR, value VARCHAR
);

CREATE TABLE log.duplicates (
    seq BIGINT, page_id BIGINT, other_id BIGINT, found_at DOUBLE, similarity DOUBLE,
    simhash_distance INTEGER
);

CREATE TABLE log.skipped (
    seq BIGINT, site VARCHAR, skipped_at DOUBLE, found_on VARCHAR, reason VARCHAR, links INTEGER,
    examples VARCHAR[]
);

CREATE TABLE log.notices (
    seq BIGINT, site VARCHAR, noticed_at DOUBLE, kind VARCHAR, message VARCHAR, url VARCHAR
);

CREATE TABLE log.snapshots (
    seq BIGINT, label VARCHAR, page_id BIGINT, version INTEGER, visited_at DOUBLE
);

CREATE TABLE log.measures (
    seq BIGINT, site VARCHAR, run_id BIGINT, measured_at DOUBLE, pages INTEGER,
    expected_freshness DOUBLE, expected_age_hours DOUBLE, revisits INTEGER,
    predicted_change_share DOUBLE, observed_change_share DOUBLE, pool VARCHAR,
    budget_per_day INTEGER, credit DOUBLE, short BOOLEAN, overdue INTEGER, pending INTEGER
);

CREATE TABLE log.runs (
    seq BIGINT, run_id BIGINT, started_at DOUBLE, mode VARCHAR, schedule VARCHAR,
    expected_gap_s DOUBLE, software VARCHAR, finished_at DOUBLE, requests INTEGER,
    stopped_by VARCHAR, failure VARCHAR
);

-- Small values that must outlive the working state: hosts, sites, budgets. `value` is JSON.
CREATE TABLE log.memos (seq BIGINT, topic VARCHAR, name VARCHAR, value VARCHAR);
