"""List every block of a page with its label, to show why it is watched or not."""

from dataclasses import dataclass

from recrawl.detect import reader
from recrawl.detect.profile import HostProfile
from recrawl.extraction.formats import Content
from recrawl.extraction.labels import labeller
from recrawl.extraction.reading import Role
from recrawl.model.document import Rules
from recrawl.parse.parsed import Parsed


@dataclass(frozen=True, slots=True)
class LabelledBlock:
    text: str
    role: str  # headline, story, inset, link, item, aside, stamp or furniture
    rule: str  # the name of the rule that decided the role
    is_stored: bool  # as the headline, or as a line of the text


def label_blocks(
    body: bytes,
    *,
    url: str,
    content_type: str = "",
    rules: Rules = Rules(),  # noqa: B008
    host: HostProfile | None = None,
) -> list[LabelledBlock]:
    """The blocks of a body in page order, as a first visit would label them."""
    source = reader.open_body(Parsed(body, content_type), url, rules)
    if isinstance(source, Content):
        rule = f"a line of {source.kind}"
        return [LabelledBlock(text, "story", rule, is_stored=True) for text in source.lines]
    page, reading = reader.read(source, host or HostProfile())
    label = labeller(page, reading.document.kind, reading.anchors)
    return [
        LabelledBlock(block.text, each.result.name.lower(), each.rule, each.result <= Role.HEADLINE)
        for block, each in zip(page.blocks, map(label, page.blocks), strict=True)
    ]
