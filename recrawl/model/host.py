"""What is known about a host: when it may be asked again, and whether its headers are true."""

from dataclasses import dataclass, field

from recrawl.durations import DAY_S

# RFC 9309, sections 2.3.1.2 and 2.4.
ROBOTS_MAX_REDIRECTS = 5
ROBOTS_TTL_S = DAY_S


@dataclass(frozen=True)
class Pace:
    """Owned by whichever worker holds the host."""

    last_request_at: float = 0.0  # when the latest request ended
    last_seconds: float = 0.0
    crawl_delay_s: float = 0.0
    paused_until: float = 0.0  # the server's Retry-After, which nothing overrides
    backoff_until: float = 0.0  # our own
    backoffs: int = 0  # in a row
    failures: int = 0  # in a row
    problem: str | None = None  # of the latest request


@dataclass(frozen=True)
class Trust:
    unaudited: int = 0  # 304s since the last audit
    audits: int = 0
    false_304s: int = 0
    lied_at: float | None = None  # when the text last changed under unmoved validators
    dates: str = "unknown"  # of Last-Modified: or truthful, unreliable, always_now
    dates_right: int = 0  # Last-Modified moved with the text, to a time between the two visits
    dates_wrong: int = 0  # it moved alone, or the text did
    dates_now: int = 0  # it was just the time of the response


@dataclass(frozen=True)
class Host:
    host: str
    pace: Pace = field(default_factory=Pace)
    trust: Trust = field(default_factory=Trust)
    walls: tuple[int, ...] = ()  # SimHashes of texts that replaced several pages at once
    # Keys of blocks that came or went around a story: lately, with the page, and on many pages.
    additions: tuple[tuple[str, int], ...] = ()
    templates: tuple[str, ...] = ()


@dataclass(frozen=True)
class RobotsFile:
    origin: str
    fetched_at: float
    body: bytes  # empty where there is none

    def is_fresh(self, now: float) -> bool:
        return 0 <= now - self.fetched_at < ROBOTS_TTL_S
