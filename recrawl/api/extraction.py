"""`recrawl.extract`: what the crawler would store of one body."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from recrawl.detect import reader
from recrawl.detect.examine import examine
from recrawl.detect.profile import HostProfile
from recrawl.extraction.page import HtmlPage
from recrawl.model.document import Document, Doubt, Kind, Rules, Verdict
from recrawl.parse.parsed import Parsed
from recrawl.report.markdown import page_markdown, plain_markdown


@dataclass(frozen=True)
class Extraction:
    """The content of one body. A wall has no title and no text, and a doubt."""

    kind: Kind
    title: str  # the headline, without the site's name
    text: str  # one block a line
    doubt: Doubt | None  # why this may not be the whole content
    author: str | None = None
    published_at: float | None = None
    language: str | None = None
    description: str | None = None
    section: str | None = None
    picture: str | None = None  # the address of the lead picture
    _write_markdown: Callable[[], str] = field(default=str, repr=False, compare=False)

    @property
    def markdown(self) -> str:
        """The headline and text, with their headings, lists, tables, links, quotes and code."""
        return self._write_markdown()


def extract(
    body: bytes,
    *,
    url: str,
    rules: Rules = Rules(),  # noqa: B008
    content_type: str = "",
) -> Extraction:
    """What the crawler would store of `body`, had it come from `url`. Nothing is fetched."""
    finding = examine(body, url=url, content_type=content_type, rules=rules)
    if (document := finding.document) is None:
        is_empty = finding.verdict is Verdict.DROPOUT
        return Extraction(Kind.ARTICLE, "", "", Doubt.NO_TEXT if is_empty else Doubt.NOT_THE_PAGE)
    return Extraction(
        kind=document.kind,
        title=document.title,
        text=document.text,
        doubt=finding.doubt,
        author=document.author,
        published_at=document.published_at,
        language=document.language,
        description=document.description,
        section=document.section,
        picture=document.picture,
        _write_markdown=partial(_markdown, document, body, url, content_type, rules),
    )


def _markdown(document: Document, body: bytes, url: str, content_type: str, rules: Rules) -> str:
    """The Markdown of a body. It is read again, so that an `Extraction` need keep no tree."""
    source = reader.open_body(Parsed(body, content_type), url, rules)
    if isinstance(source, HtmlPage):
        return page_markdown(*reader.read(source, HostProfile()))
    return plain_markdown(document.title, document.text.splitlines())
