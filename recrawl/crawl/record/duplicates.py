"""Finding the pages that tell the same story: SimHash proposes, and the text confirms."""

from recrawl.crawl.effects import Effects, Index
from recrawl.crawl.record.asides import pull
from recrawl.crawl.record.known import Known
from recrawl.detect.duplicates import SAME_STORY, is_candidate, is_story
from recrawl.model.document import Document
from recrawl.model.page import Page
from recrawl.model.records import Duplicate

_MAX_CONFIRMED = 8  # nearest candidates whose text is compared


def file_version(known: Known, page: Page, document: Document, at: float) -> Effects:
    """Index a new version and, if it is the page's first, note the pages that it duplicates."""
    if not is_story(document.kind, document.words):
        return
    yield Index(page.page_id, document.simhash)
    filed = known.filed_near(document.simhash) if page.version == 1 else {}
    nearest = sorted(
        ((simhash ^ document.simhash).bit_count(), page_id)
        for page_id, simhash in filed.items()
        if page_id != page.page_id and is_candidate(simhash, document.simhash)
    )
    for distance, page_id in nearest[:_MAX_CONFIRMED]:
        if (share := known.similarity(other := known.page(page_id), document)) >= SAME_STORY:
            yield Duplicate(page.page_id, page_id, at, share, distance)
            if other.site == page.site:
                yield from pull(known, other, at)  # the story may have moved here from there
