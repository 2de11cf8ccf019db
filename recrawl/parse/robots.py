"""robots.txt, by RFC 9309."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

from protego import Protego

from recrawl.parse.directives import PRODUCT_TOKEN

MAX_ROBOTS_BYTES = 500 * 1024

_RECORD = re.compile(
    r"(?:(?P<agent>user[-_ ]?agent)|(?P<rule>allow|d[ias]+l+[oa]w)|(?P<delay>crawl[-_ ]?delay)"
    r"|(?P<sitemap>site-?maps?))(?:\s*:|\s)\s*(?P<value>.*)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\*(?=\s|$)|[a-z_-]+")
_SECONDS = re.compile(r"\d{1,9}(?:[.,]\d+)?|\.\d+")
_BOM = re.compile(rb"^(?:\xef\xbb\xbf)*(?:\xef\xbb?)?")  # whole, doubled or cut short
_NOT_PRINTABLE_ASCII = re.compile(rb"[^\t\n\r -~]")


@dataclass(slots=True)
class _Group:
    agents: set[str] = field(default_factory=set)
    rules: list[str] = field(default_factory=list)
    delay_s: dict[str, float] = field(default_factory=dict)  # by agent


@dataclass(frozen=True, slots=True)
class Robots:
    """What one robots.txt says to us.

    Protego matches the paths. The groups are chosen here, because it takes `re` for a name of
    `recrawl` but not `recrawl/1.0`, and lets a Crawl-delay line end a list of agents.
    """

    crawl_delay_s: float | None
    sitemaps: tuple[str, ...]  # as written, so perhaps relative
    _rules: Protego

    @classmethod
    def parse(cls, body: bytes, agent: str = PRODUCT_TOKEN) -> Self:
        """Read a robots.txt, passing over lines that make no sense or lie past the size limit."""
        groups: list[_Group] = []
        sitemaps: list[str] = []
        for record in _records(body):
            value = record["value"]
            if record["sitemap"]:
                sitemaps.append(value)
            elif record["agent"]:
                if not groups or groups[-1].rules:
                    groups.append(_Group())
                if token := _TOKEN.match(value.lower()):
                    groups[-1].agents.add(token[0])
            elif groups and record["rule"]:
                verb = "allow" if record["rule"].lower() == "allow" else "disallow"
                groups[-1].rules.append(f"{verb}: {value}")
            elif groups and (seconds := _SECONDS.match(value)):
                for name in groups[-1].agents & {agent.lower(), "*"}:
                    groups[-1].delay_s.setdefault(name, float(seconds[0].replace(",", ".")))
        us = agent.lower() if any(agent.lower() in group.agents for group in groups) else "*"
        ours = [group for group in groups if us in group.agents]
        rules = ["user-agent: *", *(rule for group in ours for rule in group.rules)]
        return cls(
            max((group.delay_s[us] for group in ours if us in group.delay_s), default=None),
            tuple(dict.fromkeys(filter(None, sitemaps))),
            Protego.parse("\n".join(rules)),
        )

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, PRODUCT_TOKEN)


def _records(body: bytes) -> Iterator[re.Match[str]]:
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):  # saved by Notepad as "Unicode"
        body = body.decode("utf-16", "replace").encode()
    if len(body) > MAX_ROBOTS_BYTES:
        # Half a rule would match more than the whole one.
        body = body[: max(body.rfind(end, 0, MAX_ROBOTS_BYTES + 1) for end in b"\r\n") + 1]
    body = _BOM.sub(b"", body).replace(b"\xc2\xa0", b" ")
    # Paths are compared as escaped octets, so the file's encoding does not matter.
    text = _NOT_PRINTABLE_ASCII.sub(lambda octet: b"%%%02X" % octet[0][0], body).decode()
    for line in text.splitlines():
        if record := _RECORD.fullmatch(line.partition("#")[0].strip()):
            yield record


read_robots = lru_cache(maxsize=1024)(Robots.parse)
