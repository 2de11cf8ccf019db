"""Pages that are not news: little prose, no <main>, and content in tables and short lines."""

import pytest

from tests.detect.pages import between, paragraph, sentence

INTRO = f"<div class=intro><p>{paragraph(0)}</p></div>"
LONG_INTRO = f"<div class=intro>{''.join(f'<p>{paragraph(n)}</p>' for n in range(6))}</div>"
LINKED_ROW = "".join(f"<td><a href=/{n}>Pier {n}</a>" for n in range(5))


def document(content):
    menu = "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Jobs", "App", "Aid", "Map"))
    return f"<title>Board</title><ul>{menu}</ul><div><h1>Board</h1>{content}</div><ul>{menu}</ul>"


@pytest.mark.parametrize(
    ("markup", "old", "new"),
    [
        (INTRO + "<div class=state><div>Ferry</div><div>{}</div></div>", "Running", "Cancelled"),
        (INTRO + "<div class=offer><span>{}</span></div>", "£19.00", "£21.00"),
        ("<div class=offer>{}</div>" + INTRO, "In stock", "Sold out"),
        (INTRO + "<ul class=hours><li class=day>Monday 9:00 to {}</ul>", "17:00", "15:00"),
        (INTRO + "<address>Telephone 555 {}</address>", "0100", "0199"),
        (LONG_INTRO + "<div><table><tr><td>Adult<td>{}</table></div>", "4.20", "4.50"),
        (f"{INTRO}<table><tr>{LINKED_ROW}<tr><td>Depth<td>{{}}</table>", "7", "8"),
        (f"<details><summary>{sentence(1)}?</summary>{{}}.</details>", "Yes", "No"),
        (INTRO + "<div class=due>Applications close on {} May</div>", "3", "17"),
        ("<p>In force from {} May 2025</p>" + LONG_INTRO, "3", "17"),
        (f"<table><tr><td>{sentence(1)}.<br>Cost {{}}<br>{sentence(2)}.</table>", "4", "5"),
        (LONG_INTRO + "<div hidden><p>Refunds take {} days in most cases.</p></div>", "5", "30"),
    ],
)
def test_a_changed_fact_is_found(markup, old, new):
    finding = between(document(markup.format(old)), document(markup.format(new)))
    assert finding.edit and (finding.edit.removed_text, finding.edit.added_text) == (old, new)
