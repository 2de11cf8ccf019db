"""Compare two bodies of one page, exactly as the crawler would on two visits."""

from recrawl.detect.examine import examine
from recrawl.detect.profile import HostProfile
from recrawl.model.document import Baseline, Finding, Rules


def compare(
    old: bytes,
    new: bytes,
    *,
    url: str,
    rules: Rules = Rules(),  # noqa: B008
    host: HostProfile | None = None,
    content_type: str = "",
) -> Finding:
    """What `new` is to a crawler that has stored `old`; `.changed` says if it really changed."""
    previous = Baseline(old, content_type)
    return examine(
        new, url=url, content_type=content_type, previous=previous, rules=rules, host=host
    )
