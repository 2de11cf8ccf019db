"""Entries as the [[site]] blocks of a schedule."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from recrawl import urls
from recrawl.config.template import legible_toml, toml
from recrawl.durations import DAY_S, HOUR_S, MINUTE_S
from recrawl.exchange.entry import Entry


@dataclass(frozen=True, slots=True)
class SiteTable:
    """Entries of one host with the same name and settings.

    Selectors go on a site and not in a rule, since a rule stops matching when its page moves.
    """

    name: str
    entries: tuple[Entry, ...]

    @property
    def secrets(self) -> dict[str, str]:
        """The environment variable for each setting that is left for the user to switch on."""
        first = self.entries[0]
        keys = {f"headers.{name}": name for name, value in first.headers if not value}
        keys |= {"basic_auth": "login"} if first.has_login else {}
        # By the host, so that one host's secret is never sent to another.
        host = urls.site_of(first.address)
        words = (re.findall("[A-Z0-9]+", f"{host} {each}".upper()) for each in keys.values())
        return {key: "_".join(["RECRAWL", *each]) for key, each in zip(keys, words, strict=True)}

    def text(self, min_interval_s: float) -> str:
        """The block as TOML. `min_interval_s` is what the top of the schedule gives every site."""
        first = self.entries[0]
        tags = dict.fromkeys(tag for entry in self.entries for tag in entry.tags)
        lines = ["[[site]]" + (f"  # {', '.join(tags)}" if tags else "")]
        if self.name != urls.site_of(first.address):
            lines.append(f"name = {toml(self.name)}")
        if len(self.entries) == 1:
            lines.append(f"url = {toml(first.address)}{_remark(first)}")
        else:
            addresses = (f"    {toml(entry.address)},{_remark(entry)}" for entry in self.entries)
            lines += ["url = [", *addresses, "]"]
        lines += _settings(first, min_interval_s)
        lines += [f'# {key} = "${{{variable}}}"' for key, variable in self.secrets.items()]
        for on, expressions in (("appears", first.appears), ("disappears", first.disappears)):
            if expressions:
                lines += ["[[watch]]", f"sites = {toml(self.name)}", f'on = "{on}"']
                lines.append(f"regex = {_strings(expressions)}")
        if first.paused:
            lines = ["# Paused:", *(f"# {line}" for line in lines)]
        return "".join(f"{line}\n" for line in lines)


def group(entries: Iterable[Entry], taken: Iterable[str]) -> list[SiteTable]:
    """Gather entries into blocks, in order of first appearance, with names that are not `taken`."""
    groups: dict[Entry, list[Entry]] = {}
    for entry in entries:
        host = urls.site_of(entry.address)
        alike = replace(entry, place="", address=host, title="", tags=(), losses=())
        groups.setdefault(alike, []).append(entry)
    blocks, names = [], set(taken)
    for alike, members in groups.items():
        name = next(name for name in _names(alike.name, alike.address) if name not in names)
        names.add(name)
        blocks.append(SiteTable(name, tuple(members)))
    return blocks


def spelt(seconds: float) -> str:
    """A duration, exactly, as a schedule writes it."""
    for unit, size_s in (("d", DAY_S), ("h", HOUR_S), ("m", MINUTE_S)):
        if seconds % size_s == 0:
            return f"{seconds / size_s:.0f}{unit}"
    return f"{seconds:.3f}".rstrip("0").removesuffix(".") + "s"


def _names(name: str, host: str) -> Iterator[str]:
    yield from (name, f"{name} ({host})") if name else (host,)
    yield from (f"{name or host} ({number})" for number in count(2))


def _settings(entry: Entry, min_interval_s: float) -> Iterator[str]:
    # One link away from a feed are its entries, and nothing else.
    yield "depth = 1" if entry.is_feed else f"scope = {toml(entry.scope)}"
    if entry.interval_s:
        if entry.interval_s < min_interval_s:
            yield f'min_interval = "{spelt(entry.interval_s)}"'
        yield f'max_interval = "{spelt(entry.interval_s)}"'
    if entry.timeout_s:
        yield f"timeout = {entry.timeout_s:g}"
    for key, values in (("select", entry.select), ("drop", entry.drop), ("ignore", entry.ignore)):
        if values:
            yield f"{key} = {_strings(values)}"
    yield from (f"headers.{name} = {toml(value)}" for name, value in entry.headers if value)


def _strings(values: Sequence[str]) -> str:
    """The values as a TOML list, or the only one as a string."""
    quoted = list(map(legible_toml, values))
    return quoted[0] if len(quoted) == 1 else f"[{', '.join(quoted)}]"


def _remark(entry: Entry) -> str:
    return f"  # {entry.title}" if entry.title else ""
