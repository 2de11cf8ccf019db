"""The digest for a terminal, a plain mail or a chat."""

from collections.abc import Iterator

from recrawl.diff.marking import clipped
from recrawl.report.digest.outline import Outline, OutlineEntry, Section
from recrawl.report.digest.wording import Note
from recrawl.report.markup import diff_text, line, styled

_QUOTE_CHARS = 600


def digest_lines(outline: Outline, colour: bool = False) -> Iterator[str]:
    yield styled(f"recrawl digest {outline.period}", "strong", colour)
    yield styled(line(outline.health), "" if outline.ok else "removed", colour)
    yield f"{outline.summary}."
    for section in outline.sections:
        yield from ("", styled(f"{section.title.upper()} ({section.count:,})", "strong", colour))
        yield from _section(section, colour)
        if section.left_out:
            yield f"  {section.rest}: {outline.whole}"
    if outline.blind_spots:
        yield from ("", styled("BLIND SPOTS", "strong", colour))
    for spot in outline.blind_spots:
        yield "  " + line(f"{spot.site}: " * bool(spot.site) + "; ".join(spot.messages))
    yield ""
    yield from (styled(line(total), "faint", colour) for total in outline.totals)


def _section(section: Section, colour: bool) -> Iterator[str]:
    for group in section.groups:
        if group.heading:
            yield f"  {line(group.heading)}"
        for number, entry in enumerate(group.entries):
            address = styled(line(entry.url), "faint", colour)
            if section.key == "new":
                yield f"    {entry.notes[0].when}  {line(entry.title)}"
                yield f"      {address}"
                yield from _links("      ", entry.link, colour)
            else:
                yield from [""] * bool(number)
                yield from _entry(entry, address, colour)


def _entry(entry: OutlineEntry, address: str, colour: bool) -> Iterator[str]:
    yield f"  {styled(line(entry.title), 'strong', colour)} ({line(entry.site)})"
    if entry.title != entry.url:
        yield f"  {address}"
    yield from _links("  History: ", entry.link, colour)
    for note in entry.notes:
        yield from (f"    {text}" for text in _note(note, colour))


def _note(note: Note, colour: bool) -> Iterator[str]:
    quotes = [f'"{diff_text(excerpt, colour)}"' for excerpt in note.excerpts]
    label = line(note.label)
    name = "" if note.link else styled(f" (seq {note.seq})", "faint", colour)
    if note.quote:
        last = line(clipped(" ".join(note.quote), _QUOTE_CHARS))
        yield f'{label}. It last said: "{last}"{name}'
    elif len(quotes) == 1:
        yield f"{label}: {quotes[0]}{name}"
    else:
        yield label + name + ":" * bool(quotes)
        yield from (f"  {quote}" for quote in quotes)
    if note.more:
        yield f"  {styled(line(note.more), 'faint', colour)}"
    yield from _links("  ", note.link, colour)


def _links(before: str, link: str | None, colour: bool) -> list[str]:
    return [before + styled(line(link), "faint", colour)] if link else []
