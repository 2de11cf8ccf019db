-- The public views. Each `-- text` after a view's name or a column becomes its comment in the
-- database, and its line in docs/sql.md.

CREATE OR REPLACE VIEW log.owners AS
WITH latest AS (
    SELECT * FROM log.identities
    WHERE seq IN (SELECT max(seq) FROM log.identities GROUP BY page_id)
)
SELECT logged.page_id AS logged_id, owner.page_id, owner.url, owner.site, logged.version_shift
FROM latest AS logged
JOIN latest AS owner ON owner.page_id = coalesce(logged.merged_into, logged.page_id);

CREATE OR REPLACE VIEW log.current_pages AS
SELECT * FROM log.pages WHERE seq IN (SELECT max(seq) FROM log.pages GROUP BY page_id);

-- The versions under the identity and the numbers that their pages have now.
CREATE OR REPLACE VIEW log.owned_versions AS
SELECT v.* REPLACE (o.page_id AS page_id, v.version + o.version_shift AS version), o.url, o.site
FROM log.versions AS v
JOIN log.owners AS o ON o.logged_id = v.page_id;

CREATE OR REPLACE VIEW log.current_memos AS
SELECT * FROM log.memos WHERE seq IN (SELECT max(seq) FROM log.memos GROUP BY topic, name);

CREATE OR REPLACE VIEW log.current_aliases AS
SELECT * FROM log.aliases
WHERE seq IN (SELECT max(seq) FROM log.aliases GROUP BY url) AND page_id IS NOT NULL;

CREATE OR REPLACE VIEW log.current_marks AS
SELECT event_seq AS seq, arg_max(read, serial) AS read, arg_max(starred, serial) AS starred,
    arg_max(note, serial) AS note, arg_max(marked_at, serial) AS marked_at
FROM log.marks AS m
WHERE event_seq IS NOT NULL AND NOT EXISTS (FROM log.marks WHERE undoes = m.marking)
GROUP BY event_seq;

CREATE OR REPLACE MACRO log.is_called_live(name) AS regexp_matches(name,
    '(?i)^live\s*[:|–—-]|\blive(:| ?blog\b| updates\b)|[|–—-] live$|\bas it happened\b'
    || '|/live(-?blog|-news|-updates)?/|\bliveticker\b|\ben direct\b|\ben (directo|vivo)\b');

CREATE OR REPLACE VIEW pages AS  -- One row per known page.
SELECT
    page_id,  -- Stable identity of the page; it survives moves.
    url,  -- The page's current address.
    site,  -- The site's name in the schedule; by default its host, without www.
    kind,  -- article, listing, feed, sitemap, text, json, xml, csv, calendar, pdf, office or binary; NULL until known.
    status,  -- pending, live, removed, blocked, failing, excluded, alias or retired.
    reason,  -- Why it has this status or, when live, why its next visit is when it is.
    title,  -- The latest headline, without the site's name.
    found_via,  -- seed, link, frame, sitemap or feed.
    found_on,  -- Address of the page, sitemap or feed where it was first found.
    standing.depth AS depth,  -- Fewest links away from a seed.
    standing.backlinks AS backlinks,  -- Known pages that link to it, as of its last visit.
    seed,  -- Whether the schedule names it.
    backlog,  -- Whether it was there before its source was watched, and so is not news.
    version AS versions,  -- Number of its latest version; 0 before the first.
    paywalled,  -- Whether the latest visit found the story cut short by a paywall.
    len(variants) > 0 AS alternating,  -- Whether it keeps switching between the same texts.
    alias_of,  -- For an alias, the page_id of the page that it is a copy of.
    to_timestamp(published_at) AS published_at,  -- Publication time, by the page or its source.
    to_timestamp(first_seen_at) AS first_seen_at,  -- When the address was found.
    to_timestamp(last_visit_at) AS last_visit_at,  -- The latest fetch, whatever its outcome.
    to_timestamp(changed_at) AS last_version_at,  -- When the latest version was first seen.
    to_timestamp(next_visit_at) AS next_visit_at,  -- When it is expected to be visited again.
    rate_per_day,  -- Estimate: changes a day (posterior mean).
    rate_low,  -- Estimate: lower end of the rate's 90% interval.
    rate_high,  -- Estimate: upper end of the rate's 90% interval.
    1 - (1 - if(estimated_at >= confirmed_at, stale_chance, 0)) * pow(
        (1 + stale_pace * greatest(0, epoch(now()) - stale_since))
        / pow(1 + stale_pace * greatest(0, lists_read_at - stale_since), coalesce(covered, 0)),
        -rate_shape
    ) AS p_stale,  -- Estimate: chance that the page has changed by now since it was last seen.
    section,  -- The section that its latest version says it is in.
    (kind = 'article' AND (
        declared_live OR additions >= 3 OR log.is_called_live(title) OR log.is_called_live(url)
    )) IS TRUE AS is_live_blog,  -- Whether it is declared or named one, or keeps gaining text.
    doubt,  -- Why what is stored may not be its whole content, as of its last reading; or NULL.
    coalesce(rendered, false) AS rendered  -- Whether its latest version was read in a browser.
FROM (
    SELECT *, greatest(estimated_at, confirmed_at) AS stale_since,
        rate_per_day / 86400 / rate_shape AS stale_pace,
        if(
            site IN (
                SELECT site FROM log.measures
                WHERE paused AND run_id = (SELECT max(run_id) FROM log.measures)
            ),
            0, (SELECT least(max(started_at), epoch(now())) FROM log.runs)
        ) AS lists_read_at
    FROM log.current_pages
)
LEFT JOIN (
    SELECT page_id, count(*) AS additions FROM log.changes
    WHERE kind = 'edit' AND NOT edit.notice_added AND edit.words_changed >= 8
        AND length(edit.added_text) > 2 * length(edit.removed_text)
    GROUP BY page_id
) USING (page_id)
WHERE merged_into IS NULL;

CREATE OR REPLACE VIEW visits AS  -- One row per fetch of a page, errors included.
SELECT
    o.page_id,
    o.url,
    o.site,
    v.run_id,  -- The run that did it.
    to_timestamp(v.visited_at) AS visited_at,  -- When the response ended.
    v.purpose,  -- first, revisit, retry, or audit (an unconditional fetch that checks a 304).
    v.http_status,  -- Status of the last response; NULL when none came.
    v.outcome,  -- new, changed, unchanged, not_modified, blocked, missing or error.
    v.reason,  -- What decided the outcome.
    v.version + o.version_shift AS version,  -- The version that it showed to be current.
    v.changed,  -- As evidence of the rate: true, false, or NULL when it says nothing.
    v.redirected_to,  -- Where its redirects led.
    v.etag,  -- The ETag header received.
    v.last_modified,  -- The Last-Modified header received.
    v.bytes,  -- Body bytes received, before inflation.
    v.seconds,  -- Time from request to last byte, redirects included.
    v.error,  -- The cause, when the outcome is error.
    coalesce(v.rendered, false) AS rendered  -- Whether it took a render in the browser.
FROM log.visits AS v
JOIN log.owners AS o ON o.logged_id = v.page_id;

CREATE OR REPLACE VIEW versions AS  -- One row per real version of a page.
SELECT
    v.page_id,
    v.url,
    v.site,
    v.version,  -- 1 for a page's first version, and so on.
    v.kind,  -- What the page was read as; see pages.kind.
    v.title,  -- The headline, without the site's name.
    v.text,  -- The extracted content, one block a line.
    v.words,  -- Number of words in it.
    v.simhash,  -- Its 64-bit SimHash; bit_count(xor(a, b)) is the distance between two.
    to_timestamp(v.first_seen_at) AS first_seen_at,  -- The first visit that showed it.
    coalesce(
        seen.visited_at, to_timestamp(v.first_seen_at)
    ) AS last_seen_at,  -- The last visit that showed it to be current.
    to_timestamp(v.published_at) AS published_at,  -- Publication time, as the page states it.
    to_timestamp(v.modified_at) AS modified_at,  -- Modification time, as the page states it.
    v.author,  -- The author, as the page states it.
    v.language,  -- The language, as the page states it.
    v.noindex,  -- Whether the page asked not to be indexed.
    v.noarchive,  -- Whether the page asked not to be archived.
    v.paywalled,  -- Whether only the headline was seen, and the text is the kept one.
    v.content_type,  -- The Content-Type header.
    list_transform(
        v.headers, lambda h: {'name': h[1], 'value': h[2]}
    ) AS headers,  -- The response headers, without cookies.
    v.body_hash,  -- XXH3-128 of the raw body, which is stored compressed; NULL once pruned.
    v.extractor,  -- The code and rules that extracted the text.
    v.description,  -- The summary, as the page states it.
    v.section,  -- The section, as the page states it.
    v.picture,  -- Address of the lead picture, as the page states it.
    v.doubt,  -- Why the text may not be the whole content; NULL if there is no reason to think so.
    v.served_hash IS NOT NULL AS rendered,  -- Whether the raw body is what a browser made of the page.
    if(
        v.body_hash IS NULL, NULL, coalesce(v.served_hash, v.body_hash)
    ) AS served_hash  -- XXH3-128 of the body that the server sent, which is stored too.
FROM log.owned_versions AS v
-- On bare columns: DuckDB then drops the join from a query that does not ask for last_seen_at.
LEFT JOIN (
    SELECT page_id, version, max(visited_at) AS visited_at FROM visits GROUP BY page_id, version
) AS seen USING (page_id, version);

CREATE OR REPLACE VIEW changes AS  -- One row per event after a page's first version.
SELECT
    o.page_id,
    o.url,
    o.site,
    c.run_id,
    c.kind,  -- edit, details, listing, moved, removed, restored, paywalled or alternating.
    to_timestamp(c.not_before) AS not_before,  -- The last time the page was seen without it.
    to_timestamp(c.detected_at) AS detected_at,  -- The visit that found or confirmed it.
    to_timestamp(c.changed_at) AS changed_at,  -- Its exact time, by a truthful Last-Modified.
    c.version + o.version_shift AS version,  -- The page's version once it had happened.
    coalesce(c.edit.old_title, c.title) AS old_title,  -- The headline before.
    coalesce(c.edit.new_title, c.title) AS new_title,  -- The headline after.
    c.edit.removed_text AS removed_text,  -- The words that went, and no others.
    c.edit.added_text AS added_text,  -- The words that came, and no others.
    c.edit.words_changed AS words_changed,  -- Size of the edit in words.
    c.edit.simhash_distance AS simhash_distance,  -- Bits that differ between the two SimHashes.
    c.edit.headline_changed AS headline_changed,  -- Whether the headline was rewritten.
    c.edit.number_changed AS number_changed,  -- Whether a figure changed.
    c.edit.notice_added AS notice_added,  -- Whether a correction or update notice appeared.
    c.detail,  -- For a move, the former address; for other events but edits, the sign of it.
    c.seq,  -- Its place among the events; see events.seq.
    coalesce(c.details, []) AS details,  -- What changed beside the words: name, old, new and about.
    c.significance,  -- How much it matters, from 0 to 1.
    c.tags  -- Why, strongest first: figure, name, negation, quote, revert, cosmetic and others.
FROM log.changes AS c
JOIN log.owners AS o ON o.logged_id = c.page_id;

CREATE OR REPLACE VIEW edits AS  -- One row per place of an edit, or per detail that changed.
SELECT
    c.seq,  -- The change that it is part of; see changes.seq.
    c.place,  -- 1 for the first place of that change, and so on.
    c.words.part AS part,  -- headline, body, or the name of a detail.
    c.words.removed AS removed,  -- The words that went; empty if none did.
    c.words.added AS added,  -- The words that came; empty if none did.
    c.words.sentence AS sentence,  -- As it reads afterwards, cut if long; if it went, as it read.
    o.page_id,
    o.url,
    o.site,
    c.version + o.version_shift AS version,  -- The page's version once it had happened.
    to_timestamp(c.detected_at) AS detected_at,  -- The visit that found it.
    c.significance,  -- Of the whole change; see changes.significance.
    c.tags  -- Of the whole change; see changes.tags.
FROM (
    SELECT seq, page_id, version, detected_at, significance, tags,
        generate_subscripts(places, 1) AS place, unnest(places) AS words
    FROM log.changes
) AS c
JOIN log.owners AS o ON o.logged_id = c.page_id;

CREATE OR REPLACE VIEW events AS  -- One row per first version or change: follow it by seq.
SELECT
    e.seq,  -- Rises, with gaps, in the order in which rows appear. It never changes or repeats.
    e.kind,  -- new for the first version found at an address; otherwise as in changes.
    o.page_id,
    o.url,
    o.site,
    e.version + o.version_shift AS version,  -- The page's version once it had happened.
    to_timestamp(e.detected_at) AS detected_at  -- The visit that found or confirmed it.
FROM (
    SELECT seq, kind, page_id, version, detected_at FROM log.changes
    UNION ALL SELECT seq, 'new', page_id, version, first_seen_at FROM log.versions WHERE version = 1
) AS e
JOIN log.owners AS o ON o.logged_id = e.page_id;

CREATE OR REPLACE VIEW marks AS  -- One row per event that is read, starred or has a note.
SELECT
    e.seq,  -- The event; see events.seq.
    e.page_id,
    e.url,
    e.site,
    m.read IS TRUE AS read,  -- Whether it is marked as read.
    m.starred IS TRUE AS starred,  -- Whether it has a star.
    nullif(m.note, '') AS note,  -- The note on it, or NULL.
    to_timestamp(m.marked_at) AS marked_at  -- When any of the three was last set.
FROM log.current_marks AS m
JOIN events AS e USING (seq)
WHERE m.read OR m.starred OR m.note <> '';

CREATE OR REPLACE VIEW aliases AS  -- One row per other or former address of a page.
SELECT
    o.page_id,
    a.url,  -- The other address.
    o.url AS page_url,  -- The page's current address.
    o.site,
    a.reason,  -- moved, redirect, canonical, same_text or parameter.
    to_timestamp(a.found_at) AS found_at  -- When this was established.
FROM log.current_aliases AS a
JOIN log.owners AS o ON o.logged_id = a.page_id
WHERE a.url <> o.url;

CREATE OR REPLACE VIEW links AS  -- One row per link ever seen on a page, followed or not.
SELECT
    o.page_id,  -- The page that holds the link.
    o.url AS from_url,  -- That page's current address.
    l.to_url,  -- The address linked to, normalised.
    o.site,
    arg_min(l.anchor, l.seq) AS anchor,  -- Its anchor text, or the entry's title.
    arg_min(l.nofollow, l.seq) AS nofollow,  -- Whether it was marked nofollow.
    to_timestamp(min(l.first_seen_at)) AS first_seen_at  -- When it was first seen.
FROM (
    SELECT seq, page_id, first_seen_at, unnest(string_split(urls, chr(10))) AS to_url,
        unnest(string_split(anchors, chr(10))) AS anchor, unnest(nofollow) AS nofollow
    FROM log.links
) AS l
JOIN log.owners AS o ON o.logged_id = l.page_id
GROUP BY o.page_id, o.url, l.to_url, o.site;

CREATE OR REPLACE VIEW placements AS  -- One row per stay of a link on a listing, in one place under one headline.
SELECT
    o.page_id,  -- The listing.
    o.url AS listing_url,  -- Its current address.
    o.site,
    s.url,  -- The address linked to.
    s.headline,  -- What the listing called it.
    s.position,  -- 1 for the first story in the markup, which is usually the top one.
    to_timestamp(min(s.seen_at)) AS first_seen_at,  -- The first visit that showed it so.
    to_timestamp(max(s.last_seen_at)) AS last_seen_at,  -- The last visit that did.
    to_timestamp(arg_max_null(s.replaced_at, s.seen_at)) AS ended_at  -- The first that did not; NULL while it lasts.
FROM (
    SELECT *, number - row_number() OVER (
        PARTITION BY page_id, url, headline, position ORDER BY number
    ) AS stay
    FROM (
        SELECT * EXCLUDE (urls, headlines), unnest(urls) AS url, unnest(headlines) AS headline,
            generate_subscripts(urls, 1) AS position
        FROM (
            SELECT page_id, seen_at, greatest(seen_at, visited_at) AS last_seen_at,
                string_split(urls, chr(10)) AS urls, string_split(headlines, chr(10)) AS headlines,
                row_number() OVER in_turn AS number, lead(seen_at) OVER in_turn AS replaced_at
            FROM log.lineups LEFT JOIN (
                SELECT l.seq, max(v.visited_at) AS visited_at
                FROM (FROM log.visits WHERE version IS NOT NULL AND page_id IN (
                    SELECT page_id FROM log.lineups
                )) AS v
                ASOF JOIN log.lineups AS l ON l.page_id = v.page_id AND v.visited_at >= l.seen_at
                GROUP BY l.seq
            ) USING (seq)
            WINDOW in_turn AS (PARTITION BY page_id ORDER BY seq)
        )
    ) WHERE url <> ''
) AS s
JOIN log.owners AS o ON o.logged_id = s.page_id
GROUP BY o.page_id, o.url, o.site, s.page_id, s.url, s.headline, s.position, s.stay;

CREATE OR REPLACE VIEW hubs AS  -- Pages that keep leading to new pages: good further seeds, the best of each community first.
SELECT
    p.page_id,
    p.url,
    p.site,
    p.kind,  -- See pages.kind.
    p.title,  -- Its headline.
    n.found_first,  -- New pages found here.
    n.new_pages,  -- New pages that it links to.
    n.pages,  -- Known pages that it links to, other than listings.
    c.community  -- Its community in the link graph; 1 is the largest. NULL until it has been grouped.
FROM pages AS p
-- Counted before this join: in one step, DuckDB may pair every page with every other first.
JOIN (
    SELECT l.page_id, count(*) AS pages, count(*) FILTER (NOT t.backlog) AS new_pages,
        count(*) FILTER (NOT t.backlog AND t.found_on = l.from_url) AS found_first
    FROM links AS l JOIN pages AS t ON t.url = l.to_url
    WHERE l.to_url <> l.from_url AND t.status <> 'alias'
        AND coalesce(t.kind, '') NOT IN ('listing', 'feed', 'sitemap')
    GROUP BY l.page_id
) AS n USING (page_id)
LEFT JOIN (
    SELECT community::INTEGER AS community, unnest(ids) AS page_id FROM unnest((
        SELECT from_json(arg_max(value, seq) -> 'communities', '[["BIGINT"]]')
        FROM log.memos WHERE topic = 'communities'
    )) WITH ORDINALITY AS grouped(ids, community)
) AS c USING (page_id)
WHERE NOT p.seed AND p.status = 'live' AND (p.kind IN ('listing', 'feed') OR n.pages >= 10)
ORDER BY row_number() OVER (
    PARTITION BY c.community ORDER BY found_first DESC, new_pages DESC, n.pages DESC, p.url
), found_first DESC, new_pages DESC, pages DESC, p.url;

CREATE OR REPLACE VIEW duplicates AS  -- One row per pair of pages that tell the same story.
SELECT
    a.page_id,  -- The page on which the story was seen later.
    a.url,
    a.site,
    b.page_id AS other_page_id,  -- The page on which it was seen first.
    b.url AS other_url,  -- That page's current address.
    b.site AS other_site,  -- That page's site.
    arg_min(d.similarity, d.seq) AS similarity,  -- Share of the text in common, from 0 to 1.
    arg_min(d.simhash_distance, d.seq) AS simhash_distance,  -- Bits that differ between the two.
    to_timestamp(min(d.found_at)) AS found_at  -- When the pair was found.
FROM log.duplicates AS d
JOIN log.owners AS a ON a.logged_id = d.page_id
JOIN log.owners AS b ON b.logged_id = d.other_id
WHERE a.page_id <> b.page_id
GROUP BY a.page_id, a.url, a.site, b.page_id, b.url, b.site;

CREATE OR REPLACE VIEW fields AS  -- One row each time a named field takes a new value.
SELECT
    o.page_id,
    o.url,
    o.site,
    f.version + o.version_shift AS version,  -- The page's version at the time.
    to_timestamp(f.seen_at) AS first_seen_at,  -- When the value was first seen.
    f.name,  -- The field's name in the schedule, or "watch: " and a watch rule's selector.
    f.value  -- The text of what its selector matched.
FROM log.fields AS f
JOIN log.owners AS o ON o.logged_id = f.page_id;

CREATE OR REPLACE VIEW suppressed AS  -- Visible differences that were judged no change, by reason.
SELECT
    o.page_id,
    o.url,
    o.site,
    v.reason,  -- Why they are no change.
    count(*) AS visits,  -- Visits that found such a difference.
    to_timestamp(max(v.visited_at)) AS last_visit_at  -- The latest of them.
FROM log.visits AS v
JOIN log.owners AS o ON o.logged_id = v.page_id
WHERE v.suppressed
GROUP BY o.page_id, o.url, o.site, v.reason;

CREATE OR REPLACE VIEW skipped AS  -- Links that were not followed, by page and reason.
SELECT
    site,
    to_timestamp(skipped_at) AS skipped_at,  -- When they were found.
    found_on,  -- The page, sitemap or feed that holds them.
    reason,  -- The rule that cut them.
    links,  -- How many they are.
    examples  -- The first few.
FROM log.skipped;

CREATE OR REPLACE VIEW snapshots AS  -- One row per page of a labelled snapshot.
SELECT
    s.label,  -- The name given to --snapshot.
    o.page_id,
    o.url,
    o.site,
    s.version + o.version_shift AS version,  -- The version that the snapshot saw.
    to_timestamp(s.visited_at) AS visited_at  -- When it saw it.
FROM log.snapshots AS s
JOIN log.owners AS o ON o.logged_id = s.page_id;

CREATE OR REPLACE VIEW hosts AS  -- One row per host: its pace, and whether its headers are true.
SELECT
    name AS host,  -- Host name, with the port if it is not the usual one.
    CASE
        WHEN h.trust.lied_at IS NOT NULL THEN 'distrusted'
        WHEN h.trust.audits > 0 THEN 'audited'
        ELSE 'unaudited'
    END AS validators,  -- unaudited, audited, or distrusted (requests are then unconditional).
    h.trust.audits AS audits,  -- 304s that were followed by an unconditional fetch.
    h.trust.false_304s AS false_304s,  -- Audits that found a changed text.
    h.trust.dates AS dates,  -- Its Last-Modified: unknown, truthful, unreliable or always_now.
    h.trust.dates_right AS dates_right,  -- Times that Last-Modified moved with the text.
    h.trust.dates_wrong AS dates_wrong,  -- Times that only one of the two moved.
    h.pace.crawl_delay_s AS crawl_delay_seconds,  -- Crawl-delay in its robots.txt, or 0.
    to_timestamp(nullif(h.pace.last_request_at, 0)) AS last_request_at,  -- The latest request.
    to_timestamp(
        nullif(greatest(h.pace.paused_until, h.pace.backoff_until), 0)
    ) AS paused_until,  -- End of its latest Retry-After or back-off.
    h.pace.failures AS failures,  -- Failed requests in a row.
    h.pace.problem AS problem  -- The latest of those failures.
FROM (
    SELECT name, from_json(value, '{
        "pace": {
            "last_request_at": "DOUBLE", "crawl_delay_s": "DOUBLE", "paused_until": "DOUBLE",
            "backoff_until": "DOUBLE", "failures": "INTEGER", "problem": "VARCHAR"
        },
        "trust": {
            "audits": "INTEGER", "false_304s": "INTEGER", "lied_at": "DOUBLE", "dates": "VARCHAR",
            "dates_right": "INTEGER", "dates_wrong": "INTEGER"
        }
    }') AS h
    FROM log.current_memos WHERE topic = 'host'
);

CREATE OR REPLACE VIEW freshness AS  -- Estimates of how current the stored copies are, per site and run.
SELECT
    site,
    run_id,
    to_timestamp(measured_at) AS measured_at,  -- The end of the run.
    pages,  -- Live pages that the policy schedules.
    expected_freshness,  -- Estimate: share of them whose stored copy is current, lists that lead to others apart.
    expected_age_hours,  -- Estimate: mean time out of date, counting current copies as zero.
    revisits,  -- Visits of this run that were evidence of a rate.
    predicted_change_share,  -- Estimate: share of those that the model expected to find a change.
    observed_change_share  -- Share of those that did.
FROM log.measures;

CREATE OR REPLACE VIEW budgets AS  -- How the budget stood at the end of a run, per site and run.
SELECT
    site,
    run_id,
    to_timestamp(measured_at) AS measured_at,  -- The end of the run.
    pool = '*' AS shared,  -- Whether the site draws on the schedule's budget, not on its own.
    budget_per_day,  -- That budget, in fetches a day.
    credit,  -- Fetches saved up in it.
    short,  -- Whether it does harm: pages left unfetched or overdue, or a long delay that more would halve.
    overdue,  -- Pages on it that were left past their maximum interval.
    pending,  -- The site's pages that are yet to be fetched for the first time.
    median_delay_s / 3600 AS median_delay_hours,  -- Estimate: half of changes are found within this.
    halving_budget,  -- Estimate: fetches a day that would halve that delay; NULL if none would.
    halving_every_s AS halving_every_seconds,  -- The time between runs that it needs; NULL if unchanged.
    coalesce(paused, false) AS paused  -- Whether the site was paused, and so spent none of it.
FROM log.measures;

CREATE OR REPLACE VIEW notices AS  -- What the user was told: walls, broken rules and the like.
SELECT
    site,
    to_timestamp(noticed_at) AS noticed_at,  -- When.
    kind,  -- wall, extraction, doubt, rule, source, frame, turnover, scope, move, outage, template, validators, render, clock or fault.
    message,  -- What happened, and what to do.
    url  -- The page on which it was noticed.
FROM log.notices;

CREATE OR REPLACE VIEW runs AS  -- One row per run.
SELECT
    r.run_id,  -- Counts up from 1.
    to_timestamp(r.started_at) AS started_at,  -- When it began.
    to_timestamp(r.finished_at) AS finished_at,  -- When it ended; NULL if running, or killed.
    r.mode,  -- due, all, snapshot, or page for a visit that was asked for in the browser.
    r.schedule,  -- The schedule file; NULL for bare addresses.
    r.expected_gap_s AS expected_gap_seconds,  -- Until the next run, as expected; 0 if unknown.
    r.requests,  -- Requests of any kind, robots.txt and redirects included.
    count(v.seq) AS visits,  -- Fetches of pages.
    count(*) FILTER (v.outcome = 'new') AS new,  -- Of those, first versions.
    count(*) FILTER (v.outcome = 'changed') AS changed,  -- Real changes.
    count(*) FILTER (v.outcome = 'unchanged') AS unchanged,  -- Bodies with no real change.
    count(*) FILTER (v.outcome = 'not_modified') AS not_modified,  -- 304s.
    count(*) FILTER (v.outcome = 'blocked') AS blocked,  -- Walls.
    count(*) FILTER (v.outcome = 'missing') AS missing,  -- 404s, hard or soft.
    count(*) FILTER (v.outcome = 'error') AS errors,  -- Errors.
    coalesce(sum(v.bytes), 0)::BIGINT AS bytes,  -- Body bytes received.
    r.stopped_by,  -- limit, time_limit or signal, if it stopped with work left.
    r.failure,  -- Why it failed as a whole, if it did.
    r.software  -- The version of recrawl.
FROM log.runs AS r
LEFT JOIN log.visits AS v ON v.run_id = r.run_id
WHERE r.seq IN (SELECT max(seq) FROM log.runs GROUP BY run_id)
GROUP BY ALL;

-- `only_id` is a page_id, or NULL for all pages. Each step starts from the rows of the one before,
-- because a filter on the result would come after the visits of all pages had been read.
CREATE OR REPLACE MACRO log.versions_at(moment, only_id) AS TABLE
WITH chosen AS MATERIALIZED (
    FROM log.owners WHERE page_id = coalesce(only_id, page_id)
), latest AS MATERIALIZED (
    SELECT o.page_id, o.url, o.site, max(v.version + o.version_shift) AS version,
        arg_max(v.seq, v.version + o.version_shift) AS seq
    FROM log.versions AS v JOIN chosen AS o ON o.logged_id = v.page_id
    WHERE to_timestamp(v.first_seen_at) <= moment
    GROUP BY ALL
), seen AS (
    SELECT o.page_id, v.version + o.version_shift AS version, max(v.visited_at) AS visited_at
    FROM log.visits AS v JOIN chosen AS o ON o.logged_id = v.page_id
    GROUP BY ALL
), gone AS (
    SELECT o.page_id, arg_max(c.kind, c.detected_at) = 'removed' AS removed
    FROM log.changes AS c JOIN chosen AS o ON o.logged_id = c.page_id
    WHERE c.kind IN ('removed', 'restored') AND to_timestamp(c.detected_at) <= moment
    GROUP BY ALL
)
SELECT l.* EXCLUDE (seq), v.title, v.text, to_timestamp(v.first_seen_at) AS first_seen_at,
    to_timestamp(coalesce(seen.visited_at, v.first_seen_at)) AS last_seen_at,
    gone.removed IS TRUE AS removed,
    moment <= last_seen_at AND gone.removed IS NOT TRUE AS confirmed
FROM latest AS l
JOIN log.versions AS v ON v.seq = l.seq
LEFT JOIN seen ON seen.page_id = l.page_id AND seen.version = l.version
LEFT JOIN gone ON gone.page_id = l.page_id;

CREATE OR REPLACE MACRO pages_at(moment) AS TABLE  -- What every page said at a time.
SELECT
    page_id,
    url,
    site,
    version,  -- The latest version that had been seen by then.
    title,  -- Its headline.
    text,  -- Its text.
    first_seen_at,  -- The first visit that showed it.
    last_seen_at,  -- The last visit that showed it to be current.
    removed,  -- Whether the page had been found to be gone.
    confirmed  -- Whether a later visit found this version still up.
FROM log.versions_at(moment::TIMESTAMPTZ, NULL);

CREATE OR REPLACE MACRO page_at(address, moment) AS TABLE  -- One page's row of pages_at.
SELECT *
FROM log.versions_at(moment::TIMESTAMPTZ, (
    SELECT coalesce(arg_min(page_id, (preference, page_id)), 0)  -- no page has the id 0
    FROM (
        SELECT page_id, url, 0 AS preference FROM aliases
        UNION ALL SELECT page_id, url, 1 FROM log.owners
    )
    WHERE url = address
));
