"""Whether a page's headline really changed between two readings."""

from recrawl.detect.template import Versions
from recrawl.detect.wording import wording
from recrawl.extraction.headline import title_ends, without_end
from recrawl.extraction.reading import UNORDERED
from recrawl.model.document import Rules


def headline_changed(versions: Versions, rules: Rules) -> bool:
    old, new, host = versions.old, versions.new, versions.host
    before, after = old.headline, new.headline
    is_shown = min(old.headline_position, new.headline_position) >= 0
    if new.document.kind in UNORDERED and (
        not is_shown or new.keys[new.headline_position] in old.keys
    ):
        return False
    if is_shown:
        keys = old.keys[old.headline_position], new.keys[new.headline_position]
        if keys[0] != keys[1] and all(old.keys.count(key) == new.keys.count(key) for key in keys):
            return False  # both headings are on both pages, and only our choice between them moved
    else:
        if old.selected or new.selected or not (before and after and new.keys):
            return False
        for old_end, new_end in zip(title_ends(before), title_ends(after), strict=False):
            if host.is_common(old_end) or host.is_common(new_end):
                before, after = without_end(before, old_end), without_end(after, new_end)
                break
    if versions.is_redesign and _is_same_in_another_template(versions):
        return False
    return wording(before, rules) != wording(after, rules)


def _is_same_in_another_template(versions: Versions) -> bool:
    """Templates differ in capitals, and in whether a kicker or the site's name is set with it."""
    texts = (versions.old.headline.casefold(), versions.new.headline.casefold())
    shorter, longer = sorted(texts, key=len)
    return shorter == longer or any(
        shorter in (end, without_end(longer, end)) for end in title_ends(longer)
    )
