"""Which watch rules an event sets off."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from recrawl.changes.details import detail_excerpt
from recrawl.changes.entries import page_of
from recrawl.changes.mentions import Sought, highlighted, sought
from recrawl.changes.revisions import Copy, Revision
from recrawl.config.patterns import TooSlow, noting_overruns
from recrawl.config.watch import Watch
from recrawl.diff import marking
from recrawl.diff.marking import Excerpt, Piece
from recrawl.diff.passages import REWORDED, Passage, changed_passages, pair_items
from recrawl.errors import RecrawlError
from recrawl.extraction.formats.feeds import with_rules
from recrawl.extraction.reading import UNORDERED
from recrawl.extraction.rules import apply_rules
from recrawl.model.document import HTML_KINDS, XML_KINDS, Detail, Kind, Rules
from recrawl.model.records import Event
from recrawl.parse.charset import decode
from recrawl.parse.tree import parse_html
from recrawl.parse.words import plain

_Found = Iterator[tuple[str, str, list[Excerpt]]]  # each a term, its event and its excerpts

_EXCERPTS = 3
_UNCHECKED = "ran out of time"


@dataclass(frozen=True, slots=True)
class Transition:
    """A page before and after. A new page has no `old`, and a removed one no `new`.

    A change of details alone has neither.
    """

    seq: int
    url: str
    site: str
    cause: str
    old: Copy | None
    new: Copy | None
    echo: bool = False  # a listing that announces pages which are themselves watched
    details: tuple[Detail, ...] = ()


@dataclass(frozen=True, slots=True)
class RuleHit:
    """One term of a watch rule that an event brought, took away or changed."""

    rule: str  # its name
    term: str  # the words, the selector or the sort of detail
    event: str  # appeared or disappeared; for a detail, changed; for a pattern, ran out of time
    cause: str  # new, edit, details, listing or removed
    excerpts: tuple[Excerpt, ...]


def transition_of(revision: Revision, echo: bool) -> Transition | None:
    """The page before and after a change; None if no rule can hit it, as with a move."""
    place = revision.seq, revision.url, revision.site, revision.kind
    if revision.kind is Event.REMOVED:
        return Transition(*place, revision.new, None)
    if revision.kind is Event.DETAILS:
        return Transition(*place, None, None, details=revision.details)
    if revision.old is None:
        return None
    return Transition(*place, revision.old, revision.new, echo, revision.details)


def hits(
    step: Transition, watches: Sequence[Watch], body_of: Callable[[str | None], bytes]
) -> Iterator[RuleHit]:
    """The hits of these rules in one event. `body_of` gives a raw body by its hash."""
    for watch in watches:
        is_feed = step.new is not None and step.new.kind == Kind.FEED and not watch.select
        if step.echo and not watch.match and not is_feed:
            continue
        with noting_overruns() as slow:
            found = list(_found(step, watch, body_of)) if watch.covers(step.site, step.url) else []
        # What a pattern could not check may be the very news that the rule is for.
        for term, event, excerpts in (*found, *((each, _UNCHECKED, []) for each in sorted(slow))):
            yield RuleHit(watch.name, term, event, step.cause, tuple(excerpts[:_EXCERPTS]))


def _found(step: Transition, watch: Watch, body_of: Callable[[str | None], bytes]) -> _Found:
    try:
        old, new = (_watched(copy, watch, body_of) for copy in (step.old, step.new))
    except RecrawlError:  # the body has been pruned, or cannot be parsed
        return
    if step.echo and not watch.match:  # an entry with no page of its own is the echo of nothing
        old, new = ([line for line in side if not page_of(line)] for side in (old, new))
    if watch.words or watch.regex:
        found = list(_terms(watch, old, new, bool(step.new and step.new.kind in UNORDERED)))
    else:
        found = list(_elements(str(watch.select), old, new))
    told = {(term, event) for term, event, _ in found}
    found += [each for each in _in_details(watch, step.details) if each[:2] not in told]
    for term, event, excerpts in found:
        if event == "changed" or watch.on in ("both", f"{event.removesuffix('ed')}s"):
            yield term, event, excerpts


def _watched(copy: Copy | None, watch: Watch, body_of: Callable[[str | None], bytes]) -> list[str]:
    """The lines that the rule looks at. An element without text is an empty one."""
    if copy is None or watch.details:
        return []
    if watch.select is None:
        return [copy.title, *copy.text.splitlines()]
    if copy.kind not in (*HTML_KINDS, *XML_KINDS):
        return []
    body, rules = body_of(copy.body_hash), Rules(fields=(("", watch.select),))
    if copy.kind in HTML_KINDS:
        fields = apply_rules(parse_html(decode(body, copy.content_type)), rules).fields
    else:
        fields = with_rules(body, copy.content_type, rules)[1].fields
    # An XPath that is a test, and not a set of elements, always has a value.
    return [line for _, text in fields if text != "False" for line in text.split("\n")]


def _in_details(watch: Watch, details: tuple[Detail, ...]) -> _Found:
    """The hits in changed details: a rule's terms or, if it has none, any change of its sorts."""
    for detail in () if watch.select else details:
        excerpts = [detail_excerpt(detail)]
        if watch.details and detail.name not in watch.details:
            continue
        if watch.words or watch.regex:
            found = _terms(watch, [detail.old], [detail.new], scrolls=False)
            yield from ((term, event, excerpts) for term, event, _ in found)
        else:
            event = "changed" if detail.old and detail.new else "appeared"
            yield detail.name.value, event if detail.new else "disappeared", excerpts


def _elements(selector: str, old: list[str], new: list[str]) -> _Found:
    went, came = Counter(old) - Counter(new), Counter(new) - Counter(old)
    if came:
        found = changed_passages("\n".join(went), "\n".join(came))
        yield selector, "appeared", [marking.marked(each) for each in found if each.new]
    if went.total() > came.total():
        yield selector, "disappeared", [(Piece("removed", text),) for text in went if text]


def _terms(watch: Watch, old: list[str], new: list[str], scrolls: bool) -> _Found:
    """The terms that appeared, by gaining a mention, or disappeared, by losing one."""
    before, after = set(old), set(new)
    went, came = [x for x in old if x not in after], [x for x in new if x not in before]
    for each in sought(watch.words, watch.regex):
        with suppress(TooSlow):  # `hits` tells of it
            lost, gained = each.mentions(went), each.mentions(came)
            # In a listing, one item that comes does not make up for another that goes.
            appeared = gained if scrolls and not _reworded(went, came, each) else gained - lost
            # And every item goes in the end, which is news only to a rule that asks for it.
            asked = not scrolls or watch.match or watch.on == "disappears"
            for event, terms in (("appeared", appeared), ("disappeared", asked and lost - gained)):
                if terms:
                    passages = changed_passages(
                        "\n".join(went), "\n".join(came), ordered=not scrolls
                    )
                    quoted = _quoted(each, passages, event == "appeared")
                    yield from ((term, event, quoted[term]) for term in terms)


def _reworded(went: list[str], came: list[str], wanted: Sought) -> bool:
    old, new = ([line for line in lines if wanted.mentions([line])] for lines in (went, came))
    return all(each.old for each in pair_items(old, new, REWORDED) if each.new)


def _quoted(
    wanted: Sought, passages: list[Passage], appeared: bool
) -> defaultdict[str, list[Excerpt]]:
    """Each term's sentences: as a diff where they were reworded, else with the term highlighted."""
    quoted, kinds = defaultdict[str, list[Excerpt]](list), ("removed", "added")
    for passage in passages:
        line, other = passage[::-1] if appeared else passage
        if not (spans := wanted.spans(line)):
            continue
        if other:
            for excerpt in marking.excerpts([passage]):
                texts = (" ".join(marking.without(kind, excerpt).split()) for kind in kinds)
                new, old = (wanted.mentions([text]) for text in texts)
                for term in new - old if appeared else old - new:
                    quoted[term].append(excerpt)
        else:
            for excerpt in marking.in_context(highlighted(line, spans)):
                for term in {wanted.word or plain(x.text) for x in excerpt if x.kind == "match"}:
                    quoted[term].append(excerpt)
    return quoted
