"""One fetched body in the forms that its readers need, so that none of them is made twice."""

from functools import cached_property

from lxml.html import HtmlElement

from recrawl.decoding import encoding_and_text
from recrawl.errors import RecrawlError
from recrawl.parse.inflate import inflate
from recrawl.parse.sniff import sniff
from recrawl.parse.tree import parse_html


class Parsed:
    """A body as text and as a tree. Each is made when it is first asked for.

    Extraction strips the tree of what a reader does not see, so whatever needs those parts must
    take them first.
    """

    def __init__(self, body: bytes, content_type: str = "") -> None:
        self.body, self.content_type = body, content_type

    @cached_property
    def format(self) -> str:
        """`html`, `feed`, `sitemap` or `other`."""
        return sniff(self.body)

    @property
    def encoding(self) -> str:
        return self._decoded[0]

    @property
    def text(self) -> str:
        return self._decoded[1]

    @cached_property
    def root(self) -> HtmlElement:
        """Raises RecrawlError if the body nests too deep."""
        return parse_html(self.text)

    @cached_property
    def page(self) -> HtmlElement | None:
        """The tree, if the body looks like HTML and can be parsed. If not, extraction says why."""
        try:
            return self.root if self.format == "html" else None
        except RecrawlError:
            return None

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        return encoding_and_text(inflate(self.body)[0], self.content_type)
