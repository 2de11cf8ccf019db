"""Which edits are a ticker's, for the digest and the inbox alike."""

from recrawl.durations import DAY_S

_REWRITES, _WITHIN_S = 5, 7 * DAY_S

# The `seq` and time of each edit that was made in a burst of rewrites of its page's headline. A
# burst is so many rewrites within so long, and counts as lasting as long again after the last.
TICKS = f"""
WITH edited AS (
    SELECT seq, page_id, detected_at, edit.headline_changed AS is_rewrite
    FROM log.changes WHERE kind = 'edit'
), bursts AS (
    SELECT page_id, detected_at AS ended,
        lag(detected_at, {_REWRITES - 1}) OVER (PARTITION BY page_id ORDER BY detected_at) AS began
    FROM edited WHERE is_rewrite QUALIFY ended - began <= {_WITHIN_S}
)
SELECT e.seq, e.detected_at FROM (FROM edited SEMI JOIN bursts USING (page_id)) AS e ASOF JOIN (
    SELECT page_id, began, max(2 * ended - began) OVER (PARTITION BY page_id ORDER BY began) AS ends
    FROM bursts
) AS b ON b.page_id = e.page_id AND e.detected_at >= b.began
WHERE e.detected_at <= b.ends
"""
