"""Whether a page is worth rendering, by what can be read of it as it was served. Pure."""

import re

from recrawl.detect import reasons
from recrawl.detect.trouble import has_page
from recrawl.fetch.fetcher import Fetched
from recrawl.model.document import NOT_THE_PAGE, Doubt, Finding, Verdict
from recrawl.model.rendering import Leaning, RenderPlan
from recrawl.parse.sniff import sniff

_NOTHING_TO_READ = (Doubt.NEEDS_SCRIPTS, Doubt.NO_TEXT)
# The other doubts are about which of the served words are the content, which no script settles.
_PERHAPS_MORE = (Doubt.PARTIAL, Doubt.GUESSED_FROM_DATA)
DOUBTS = (*_NOTHING_TO_READ, *_PERHAPS_MORE)
_FEW_WORDS = 150
_MORE_WORDS = 10
_MORE_SHARE = 1.2
_SCRIPT = re.compile(rb"<script(?![^<>]*json)", re.IGNORECASE)


def is_markup(content_type: str) -> bool:
    return not content_type or "html" in content_type.lower()


def can_be_rendered(fetched: Fetched) -> bool:
    """Whether it is a web page. Any status but 200 may be a challenge's."""
    response = fetched.response
    is_page = response.status == 200 and has_page(response) and is_markup(response.content_type)
    return is_page and sniff(fetched.body) == "html"


def has_scripts(body: bytes) -> bool:
    return bool(_SCRIPT.search(body))


def is_challenge(finding: Finding) -> bool:
    return finding.reason == reasons.CHALLENGE


def is_absent(finding: Finding | None) -> bool:
    return finding is not None and finding.verdict in NOT_THE_PAGE


def is_empty(finding: Finding) -> bool:
    """Whether there is nothing to watch without the page's scripts."""
    if finding.verdict is Verdict.NOT_FOUND:
        return False
    is_shell = finding.verdict is Verdict.DROPOUT or finding.reason == reasons.ONLY_SCRIPT
    return is_shell or finding.doubt in _NOTHING_TO_READ


def is_worth_a_try(finding: Finding, plan: RenderPlan) -> bool:
    """Whether a page that has something to show may have more, going by its section."""
    if plan.leaning is Leaning.FUTILE and not plan.is_trial:
        return False
    # A consent banner or a login box may be all the markup that an application is served with.
    if finding.verdict is Verdict.WALL or finding.doubt in _PERHAPS_MORE or finding.broken_rules:
        return True
    is_brief = finding.document is not None and finding.document.words < _FEW_WORDS
    return is_brief and plan.leaning is Leaning.NEEDED


def has_helped(served: Finding, rendered: Finding) -> bool:
    """Whether the rendered page shows more than the served one."""
    if not (rendered.document and served.document):
        return rendered.document is not None
    if len(rendered.broken_rules) < len(served.broken_rules):
        return True
    least = _MORE_SHARE * served.document.words + (0 if is_empty(served) else _MORE_WORDS)
    return rendered.document.words > least


def suffices(served: Finding, text_hash: str | None) -> bool:
    """Whether the served page now says all that the rendered one does."""
    is_sound = not (served.doubt or served.broken_rules)
    return is_sound and served.document is not None and served.document.text_hash == text_hash
