-- search.sqlite, the search index. All of it is derived from the history, so it has no migrations:
-- an index of another edition is made anew.

-- One row. The index has every row of the history up to `through`, and `stamp` is how the folder
-- stood when that was last checked.
CREATE TABLE progress (edition TEXT, folder_id TEXT, through INTEGER, stamp TEXT);

-- Narrow, since a query may go through all of it. `previous` is the seq of the version before.
CREATE TABLE versions (
    seq INTEGER PRIMARY KEY,
    logged_id INTEGER NOT NULL,
    number INTEGER NOT NULL,
    seen_at REAL NOT NULL,
    kind TEXT NOT NULL,
    previous INTEGER
);
CREATE INDEX versions_by_page ON versions (logged_id);

-- As log.owners, except that `url` and `site` are kept current only where logged_id = page_id.
CREATE TABLE owners (
    logged_id INTEGER PRIMARY KEY,
    page_id INTEGER NOT NULL,
    url TEXT NOT NULL,
    site TEXT NOT NULL,
    shift INTEGER NOT NULL
);
CREATE INDEX owners_by_page ON owners (page_id);
CREATE INDEX owners_by_site ON owners (site);

-- The headline, a newline and the text: snippets then need no reading of the history. They are
-- packed as bodies are, so that a small edit takes a few bytes. `key_seq` is what a delta is of.
CREATE TABLE texts (
    seq INTEGER PRIMARY KEY, key_seq INTEGER, hash TEXT NOT NULL, data BLOB NOT NULL
);

-- By seq. It is given words that are folded and spaced already, so it splits at spaces alone.
-- Most versions have all their lines in `own`. An heir has only those that its key lacks, and in
-- `lost` the lines of its key that it lacks itself.
CREATE VIRTUAL TABLE words USING fts5 (own, lost, content = '', columnsize = 0, tokenize = 'ascii');
CREATE TABLE heirs (key_seq INTEGER, seq INTEGER, PRIMARY KEY (key_seq, seq)) WITHOUT ROWID;

-- The texts that `words` has yet to be given.
CREATE TABLE unworded (seq INTEGER PRIMARY KEY);
