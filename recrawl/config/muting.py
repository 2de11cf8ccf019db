"""Whether a site's settings mute a page."""

from collections.abc import Sequence

from recrawl.config.patterns import exactly, first_match
from recrawl.config.settings import Site


def mutes(site: Site, url: str, former: Sequence[str] = ()) -> bool:
    """Whether the page is muted: by the last rule that sets `mute` for it, or else by the site.

    A rule for exactly one of the page's `former` addresses was meant for the page, and follows it.
    Any other pattern is for a part of the site, which a page can leave.
    """
    own = {exactly(each) for each in former}
    for rule in (rule for rule in reversed(site.rules) if "mute" in rule.model_fields_set):
        if first_match(rule.match, url) or not own.isdisjoint(rule.match):
            return bool(rule.mute)
    return site.mute
