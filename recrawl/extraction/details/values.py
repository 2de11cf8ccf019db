"""The value of one detail at one visit, and the values that a page declares in its head."""

from dataclasses import dataclass

from recrawl.extraction.page import HtmlPage
from recrawl.model.document import DetailName

ADDRESSES = (DetailName.PICTURE, DetailName.EMBED, DetailName.LINK)

SHOWN = "shown"  # the place of a value that readers see; a link's place is its line
DECLARED = "declared"
SHARED = "shared"  # declared for social networks, where that is a second declaration
UNLABELLED = "unlabelled"  # a shown date that does not say what it is the date of


@dataclass(frozen=True, slots=True)
class DetailValue:
    name: DetailName
    place: str  # values are compared only with those of the same name and place
    text: str  # as the page spells it
    # What helps to compare it: a link's words, a picture's alternative text, a title's headline,
    # or the modification date that came with a publication date.
    context: str = ""
    alternatives: tuple[str, ...] = ()  # the other addresses of a picture

    @property
    def is_declared(self) -> bool:
        return self.place in (DECLARED, SHARED)


def declared_values(page: HtmlPage, headline: str) -> list[DetailValue]:
    metadata, tags = page.metadata, page.head.tags
    modified = "modified then" if metadata.modified_at == metadata.published_at else ""
    values = (
        DetailValue(DetailName.BYLINE, DECLARED, metadata.author or ""),
        DetailValue(DetailName.PUBLISHED, DECLARED, metadata.declared_date, modified),
        DetailValue(DetailName.TITLE, DECLARED, page.head.title, headline),
        DetailValue(DetailName.DESCRIPTION, DECLARED, tags.get("description", "")),
        DetailValue(DetailName.DESCRIPTION, SHARED, tags.get("og:description", "")),
        DetailValue(DetailName.PICTURE, DECLARED, metadata.picture),
    )
    return [value for value in values if value.text]
