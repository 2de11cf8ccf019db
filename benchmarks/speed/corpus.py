"""Real pages, each with the page that its next fetch finds."""

import csv
import gzip
import re
from dataclasses import dataclass
from pathlib import Path

PAIRS = Path(__file__).resolve().parents[3] / "shared" / "data" / "pairs"
PYTHON_DOCS = Path("/usr/share/doc/python3/html")

# What the consecutive fetches of real sites looked like, in percent.
MIX = {"same": 29, "markup": 24, "visible": 37, "edit": 10}
_MARKUP_KINDS = {"nonce", "cachebuster", "class_churn", "whitespace", "real_markup_only"}
_NOISE = {
    "same": b"",
    "markup": b"<script>token = 1</script>",
    "visible": b"<footer>Served in 12 ms</footer>",
}
_PLAIN_WORD = re.compile(rb"(<p[ >][^<]{100,}? )[a-z]{5,}( [^<]{40,})")


@dataclass(frozen=True, slots=True)
class Pair:
    old: bytes
    new: bytes


@dataclass(frozen=True, slots=True)
class Corpus:
    name: str
    pairs: dict[str, list[Pair]]  # by the keys of MIX

    @property
    def pages(self) -> list[bytes]:
        return [pair.old for pair in self.pairs["same"]]


def load() -> Corpus:
    return _from_pairs() if PAIRS.is_dir() else _from_python_docs()


def python_docs() -> list[bytes]:
    if not PYTHON_DOCS.is_dir():
        raise SystemExit("the benchmarks need real pages: install Debian's python3-doc")
    return [file.read_bytes() for file in sorted(PYTHON_DOCS.rglob("*.html"))]


def changed(page: bytes, kind: str) -> bytes:
    """The page with a made-up change of one of the kinds in MIX."""
    if kind == "edit":
        return with_word(page, "altered")
    return page.replace(b"</body>", _NOISE[kind] + b"</body>")


def with_word(page: bytes, word: str) -> bytes:
    """The page with one word of its first long paragraph replaced; itself if it has none."""
    return _PLAIN_WORD.sub(rb"\1" + word.encode() + rb"\2", page, count=1)


def _from_pairs() -> Corpus:
    pairs: dict[str, list[Pair]] = {kind: [] for kind in MIX}
    with (PAIRS / "pairs.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            old, new = (gzip.decompress((PAIRS / row[end]).read_bytes()) for end in ("old", "new"))
            noise = "markup" if row["kind"] in _MARKUP_KINDS else "visible"
            pairs["edit" if row["label"] == "change" else noise].append(Pair(old, new))
    olds = dict.fromkeys(pair.old for group in pairs.values() for pair in group)
    return Corpus("page pairs", pairs | {"same": [Pair(old, old) for old in olds]})


def _from_python_docs() -> Corpus:
    pages = python_docs()
    pairs = {kind: [Pair(page, changed(page, kind)) for page in pages] for kind in MIX}
    edits = [pair for pair in pairs["edit"] if pair.old != pair.new]
    return Corpus("Python documentation", pairs | {"edit": edits})
