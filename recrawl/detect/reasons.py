"""Why a difference was not reported. Users group by these phrases, so they stay few and fixed."""

SAME_TEXT = "the visible text is the same"
OUTSIDE = "outside the content"
CLOCK = "clock or counter"
TYPOGRAPHY = "spacing or typography"
LINKS = "links to other pages"
NO_NEW_ITEM = "no new item"
ROW_ORDER = "the order of rows"
TEMPLATE = "repeated across the site"
REDESIGN = "a new template"
SEEN_BEFORE = "seen before the extractor changed"
RESTLESS = "changes at every visit"
IGNORED = "ignore pattern"
SMALL = "under min_simhash_distance"

# Why a body is not the page, where it matters to rendering.
CHALLENGE = "a challenge to prove that a person is reading"
ONLY_SCRIPT = "the page holds only a script"
EMPTY_SHELL = "nothing could be extracted, and the page has scripts"
WITHOUT_SCRIPTS = (ONLY_SCRIPT, EMPTY_SHELL)
