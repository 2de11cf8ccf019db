"""Adding other programs' watches to a schedule, which is only ever appended to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from recrawl import textfiles
from recrawl.config.load import ENCODING, load_schedule, parse_toml
from recrawl.config.paths import check_schedule_name
from recrawl.config.settings import RunOptions, SiteOptions
from recrawl.config.template import blank_schedule_text
from recrawl.decoding import encoding_and_text
from recrawl.errors import UsageError
from recrawl.exchange.blocks import SiteTable, group, spelt
from recrawl.exchange.entry import Contents, Entry
from recrawl.exchange.lists import SCOPES
from recrawl.exchange.sources import read_source
from recrawl.exchange.vetting import vet
from recrawl.report.files import check_target, replacing

_RULES = ("select", "drop", "ignore")
_COMMENTED_ADDRESS = re.compile(r'^\s*#[#\s]*(?:url\s*=\s*\[?\s*)?"(https?://[^"]+)"', re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Imported:
    """What an import added to the schedule, and what it could not carry over."""

    kinds: dict[Path, str]  # what each file was read as
    blocks: tuple[SiteTable, ...]  # added to the schedule
    texts: tuple[str, ...]  # each of those as TOML
    known: int  # addresses that it had already
    losses: tuple[str, ...]  # a line for each thing that could not be carried over

    @property
    def entries(self) -> list[Entry]:
        return [entry for block in self.blocks for entry in block.entries]


@dataclass(frozen=True, slots=True)
class _Existing:
    body: bytes
    encoding: str
    newline: str
    names: frozenset[str]
    addresses: frozenset[str]  # with those in comments: paused, or switched off
    min_interval_s: float
    every_s: float | None


def import_files(files: Sequence[Path], schedule: Path, scope: str = "list") -> Imported:
    """Add to `schedule`, or create it. It is left as it was unless the result loads."""
    if scope not in SCOPES:
        raise UsageError(f'--scope: "{scope}" is not one of {", ".join(SCOPES)}')
    check_target(schedule)
    check_schedule_name(schedule)
    contents = {file: read_source(file, scope) for file in files}
    existing = _existing(schedule)
    imported = _planned(contents, existing)
    if imported.blocks:
        _append(schedule, existing, "\n".join(imported.texts))
    return imported


def plan_import(contents: Mapping[Path, Contents], schedule: Path) -> Imported:
    """What an import of these files would add to `schedule`. Nothing is written."""
    return _planned(contents, _existing(schedule))


def _planned(contents: Mapping[Path, Contents], existing: _Existing) -> Imported:
    entries = [
        vet(replace(entry, place=f"{file}, {entry.place}"))
        for file, each in contents.items()
        for entry in each.entries
    ]
    usable, joined = _merged([entry for entry in entries if not entry.refusal])
    new = [entry for entry in usable if entry.address not in existing.addresses]
    added = [
        e for e in (*entries, *joined) if not e.refusal and e.address not in existing.addresses
    ]
    blocks = group(new, existing.names)
    losses = (
        *(f"{file}: {loss}" for file, each in contents.items() for loss in each.losses),
        *(f"{_called(entry)}: left out: {entry.refusal}" for entry in entries if entry.refusal),
        *(f"{_called(entry)}: {loss}" for entry in added for loss in entry.losses),
        *_to_do(blocks, existing),
    )
    if not usable or (not existing.names and all(entry.paused for entry in new)):
        cause = "every watch is paused" if usable else "there is no address to import"
        raise UsageError("\n".join((f"{', '.join(map(str, contents))}: {cause}", *losses[:20])))
    texts = tuple(block.text(existing.min_interval_s) for block in blocks)
    kinds = {file: each.kind for file, each in contents.items()}
    return Imported(kinds, tuple(blocks), texts, len(usable) - len(new), losses)


def _merged(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """One entry an address, and the later entries whose rules had to give way for that."""
    merged: dict[str, Entry] = {}
    joined = []
    for entry in entries:
        first = merged.setdefault(entry.address, entry)
        if first.paused != entry.paused:
            merged[entry.address] = entry if first.paused else first
        elif first is not entry:
            merged[entry.address] = _covering(first, entry)
            if any(getattr(first, key) != getattr(entry, key) for key in _RULES):
                loss = f"rules of its own: {first.place} has this page too; one watch covers both"
                joined.append(replace(entry, losses=(loss,)))
    return list(merged.values()), joined


def _covering(first: Entry, second: Entry) -> Entry:
    """An entry that reports all that either would."""
    intervals_s = [each.interval_s for each in (first, second) if each.interval_s]
    return replace(
        first,
        name=first.name or second.name,
        tags=_union(first.tags, second.tags),
        is_feed=first.is_feed or second.is_feed,
        scope=second.scope if first.scope == "list" else first.scope,
        select=_union(first.select, second.select) if first.select and second.select else (),
        drop=tuple(each for each in first.drop if each in second.drop),
        ignore=tuple(each for each in first.ignore if each in second.ignore),
        appears=_union(first.appears, second.appears),
        disappears=_union(first.disappears, second.disappears),
        headers=tuple((dict(second.headers) | dict(first.headers)).items()),
        has_login=first.has_login or second.has_login,
        timeout_s=first.timeout_s or second.timeout_s,
        interval_s=min(intervals_s, default=None),
    )


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))


def _called(entry: Entry) -> str:
    label = entry.name or entry.address
    return f"{entry.place} ({label})" if label else entry.place


def _to_do(blocks: list[SiteTable], existing: _Existing) -> Iterator[str]:
    for block in blocks:
        for key, variable in block.secrets.items():
            form = " to name:password" if key == "basic_auth" else ""
            yield (
                f"{_called(block.entries[0])}: {key}, which may be a secret: set {variable}{form} "
                "in the environment, and take the # off its line in the schedule"
            )
    active = (block.entries[0] for block in blocks if not block.entries[0].paused)
    shortest_s = min((entry.interval_s for entry in active if entry.interval_s), default=None)
    if shortest_s and existing.every_s and shortest_s < existing.every_s:
        yield (
            f"checks every {spelt(shortest_s)}, since runs start every {spelt(existing.every_s)}: "
            f'set every = "{spelt(shortest_s)}" and run it that often'
        )


def _existing(schedule: Path) -> _Existing:
    try:
        body = schedule.read_bytes() if schedule.exists() else b""
    except OSError as error:
        raise UsageError(f"cannot read {schedule}: {error.strerror}") from None
    if not body.strip():
        body = blank_schedule_text(schedule).encode()
    encoding, _ = encoding_and_text(body, f"charset={ENCODING}")
    text = textfiles.decode(body, ENCODING)
    table = parse_toml(text, schedule)
    try:
        every_s = RunOptions.model_validate(_only("every", table)).every_s
        options = SiteOptions.model_validate(_only("min_interval", table) | {"max_interval": "99y"})
    except ValueError as error:
        load_schedule(schedule)  # which says what is wrong in the usual words
        raise UsageError(f"{schedule}: {error}") from None
    sites = load_schedule(schedule).sites if "site" in table else ()
    seeds = (seed for site in sites for seed in site.seeds)
    return _Existing(
        body=body,
        encoding=encoding,
        newline="\r\n" if "\r\n".encode(encoding) in body else "\n",
        names=frozenset(site.name for site in sites),
        addresses=frozenset((*seeds, *_COMMENTED_ADDRESS.findall(text))),
        min_interval_s=options.min_interval_s,
        every_s=every_s,
    )


def _only(key: str, table: dict[str, object]) -> dict[str, object]:
    return {key: table[key]} if key in table else {}


def _append(schedule: Path, existing: _Existing, text: str) -> None:
    ended = existing.body.endswith("\n".encode(existing.encoding))
    text = ("\n" if ended else "\n\n") + text
    with replacing(schedule) as draft:
        addition = text.replace("\n", existing.newline).encode(existing.encoding)
        draft.write_bytes(existing.body + addition)
        try:
            load_schedule(draft)
        except UsageError as error:
            cause = str(error).replace(f"{draft}: ", "")
            raise UsageError(
                f"{schedule} is unchanged, since it would not load with [[site]] blocks added: "
                f"{cause}"
            ) from None
