"""Finding the pages that tell the same story: SimHash proposes, and the text confirms."""

from recrawl.detect.duplicates import SAME_STORY, index_keys, is_candidate, probe_keys, similarity
from recrawl.detect.memory import remembered_document
from recrawl.model.document import Document, Kind
from recrawl.model.page import Page
from recrawl.model.records import Duplicate
from recrawl.store import simhashes
from recrawl.store.state import State

MIN_WORDS = 50  # shorter texts are alike by chance
STORY_KINDS = (Kind.ARTICLE, Kind.PDF, Kind.TEXT)
_MAX_CONFIRMED = 8  # nearest candidates whose text is compared


def file_version(state: State, page: Page, document: Document, at: float) -> list[Page]:
    """Index a new version. For a page's first, log and return the pages that it duplicates."""
    if document.kind not in STORY_KINDS or document.words < MIN_WORDS:
        return []
    found = _confirmed(state, page, document, at) if page.version == 1 else []
    simhashes.index(state, page.page_id, document.simhash, index_keys)
    return found


def _confirmed(state: State, page: Page, document: Document, at: float) -> list[Page]:
    nearest = sorted(
        ((simhash ^ document.simhash).bit_count(), page_id)
        for page_id, simhash in simhashes.under(state, probe_keys(document.simhash)).items()
        if page_id != page.page_id and is_candidate(simhash, document.simhash)
    )
    found = []
    for distance, page_id in nearest[:_MAX_CONFIRMED]:
        memory = state.memory_of(page_id)
        other = remembered_document(memory) if memory else None
        if other and (share := similarity(other, document)) >= SAME_STORY:
            state.log(Duplicate(page.page_id, page_id, at, share, distance))
            found.append(state.page(page_id))
    return found
