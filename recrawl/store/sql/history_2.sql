-- Format 2 of history.duckdb: its new tables and columns. store/migrations.py fills them in for
-- the rows of format 1.

-- `reason` is worded for people; `reason_code` is what programs test.
ALTER TABLE log.visits ADD COLUMN reason_code VARCHAR;
ALTER TABLE log.pages ADD COLUMN reason_code VARCHAR;

-- What changed beside the words, and what a page declares about itself.
ALTER TABLE log.changes
    ADD COLUMN details STRUCT(name VARCHAR, "old" VARCHAR, "new" VARCHAR, about VARCHAR)[];
ALTER TABLE log.versions ADD COLUMN description VARCHAR;
ALTER TABLE log.versions ADD COLUMN section VARCHAR;
ALTER TABLE log.versions ADD COLUMN picture VARCHAR;
ALTER TABLE log.pages ADD COLUMN section VARCHAR;

-- Why a text may not be the whole content: a value of `Doubt`.
ALTER TABLE log.versions ADD COLUMN doubt VARCHAR;
ALTER TABLE log.pages ADD COLUMN doubt VARCHAR;

-- How much a change matters, and where it was made. `displaced` lets a page's next edit be known
-- for a revert.
ALTER TABLE log.changes ADD COLUMN significance DOUBLE;
ALTER TABLE log.changes ADD COLUMN tags VARCHAR[];
ALTER TABLE log.changes ADD COLUMN places STRUCT(
    part VARCHAR, removed VARCHAR, added VARCHAR, sentence VARCHAR, start INTEGER
)[];
ALTER TABLE log.pages ADD COLUMN displaced VARCHAR[];

-- What `pages.p_stale` starts from, and what a budget gives.
ALTER TABLE log.pages ADD COLUMN estimated_at DOUBLE;
ALTER TABLE log.pages ADD COLUMN stale_chance DOUBLE;
ALTER TABLE log.pages ADD COLUMN covered DOUBLE;
ALTER TABLE log.measures ADD COLUMN median_delay_s DOUBLE;
ALTER TABLE log.measures ADD COLUMN halving_budget BIGINT;
ALTER TABLE log.measures ADD COLUMN halving_every_s DOUBLE;
ALTER TABLE log.measures ADD COLUMN paused BOOLEAN;

-- The user's marks: see store/marks.py. A row is one event of one marking, or else an undoing.
-- Markings do not pass through the outbox, so `serial` orders them in place of `seq`.
CREATE TABLE log.marks (
    serial BIGINT, marking BIGINT, marked_at DOUBLE, event_seq BIGINT,
    read BOOLEAN, starred BOOLEAN, note VARCHAR, undoes BIGINT
);

-- Pages that were read after their scripts had run.
ALTER TABLE log.visits ADD COLUMN rendered BOOLEAN;
ALTER TABLE log.versions ADD COLUMN served_hash VARCHAR;
ALTER TABLE log.pages ADD COLUMN rendered BOOLEAN;

CREATE TABLE log.lineups (
    seq BIGINT, page_id BIGINT, seen_at DOUBLE, urls VARCHAR USING COMPRESSION zstd,
    headlines VARCHAR USING COMPRESSION zstd
);
ALTER TABLE log.pages ADD COLUMN declared_live BOOLEAN;
