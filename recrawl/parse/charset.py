"""Bytes to text. A label is a hint: where the bytes contradict it, the bytes win."""

import codecs
import re
from itertools import islice

from frostwork import encoding as whatwg

# The error handler for UTF-8 into which a template or a paste has dropped legacy bytes.
STRAY_BYTES = "recrawl-stray-bytes"

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it begins with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHARSET = re.compile(r"""charset\s*[=:]\s*["'\\\s]*([\w.:-]+)""", re.IGNORECASE)
_ISO_2022_JP = re.compile(rb"\x1b\$[@B]")
_FOREIGN_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*[\x80-\xff][^\x00-\x2f<>]{0,40}")
_SAMPLE_WORDS = 400
_AMPLE_WORDS = 20  # different ones; on fewer, the detector errs more often than labels do
# The detector never names these, so its naming another is no evidence against them.
_NEVER_GUESSED = re.compile(r"iso8859-(?:3|10|14|15|16)|mac-.*|koi8-r|gb18030")

_ACCENTED = "À-ÖØ-öø-ɏ"
_OTHER_ALPHABETS = "\u0370-\u06ff\u0e00-\u0e7f"
# What text decoded wrongly has, and text decoded rightly hardly ever.
_ODDITY = re.compile(
    rf"""[\x80-\x9f\u2500-\u25a0\ue000-\uf8ff\uff61-\uff9f\ufffd]
      | [{_ACCENTED}]{{4}}
      | [A-Za-z][{_OTHER_ALPHABETS}] | [{_OTHER_ALPHABETS}][A-Za-z]
      | [a-z][\u3400-\ud7a3][a-z]
      | [a-zà-ÿ][¡-¬¯-³¶¸-¿×÷ˇ˘˛˝][a-zà-ÿ] | [a-zß-ÿ][À-Þ] | [а-я][А-Я]""",
    re.VERBOSE,
)


def decode(body: bytes, content_type: str = "") -> str:
    """The text of a body, given its Content-Type header. Never fails."""
    encoding = encoding_of(body, content_type)
    if encoding.startswith("utf-"):
        text = body.decode(encoding, STRAY_BYTES if encoding == "utf-8" else "replace")
    else:
        text = whatwg.decode(body.removeprefix(codecs.BOM_UTF8), encoding)
    return text.lstrip("\ufeff")


def encoding_of(body: bytes, content_type: str = "") -> str:
    """The Python codec that reads this body, or this first part of one."""
    if wide := _wide_encoding(body):
        return wide
    if body.isascii():
        return "iso2022_jp" if b"\x1b" in body and _ISO_2022_JP.search(body) else "utf-8"
    if _is_mostly_utf8(body):
        return "utf-8"
    header = _CHARSET.search(content_type)
    labels = [_codec(header[1]) if header else None, declared_encoding(body)]
    return _legacy_encoding(body, [label for label in labels if label and _is_legacy(label)])


def declared_encoding(body: bytes) -> str | None:
    """The codec that a `meta` element or the XML declaration names, as a browser finds it."""
    # The scanner panics on a body that ends in `<meta`, unless something follows.
    label = whatwg.declared_encoding(body.removeprefix(codecs.BOM_UTF8).lstrip() + b"\n")
    return _codec(label) if label else None


def _codec(label: str) -> str | None:
    """The codec for a label, even one with its hyphens or its `windows` misspelt."""
    if codec := whatwg.codec_name(label):
        return codec
    bare = re.sub(r"[^a-z0-9]", "", label.lower())
    return whatwg.codec_name(re.sub(r"^.*8859(?=\d)", "iso8859-", re.sub(r"^w[a-z]+", "cp", bare)))


def _is_legacy(codec: str) -> bool:
    return not codec.startswith(("utf-", "iso2022", "replacement", "x-user"))


def _wide_encoding(body: bytes) -> str | None:
    for bom, codec in _BOMS:
        if body.startswith(bom):
            return codec
    # Without a mark, UTF-16 shows in the zero that goes with each ASCII character of the markup.
    even, odd = body[0:32:2], body[1:32:2]
    if len(odd) >= 4 and not any(odd) and all(even):
        return "utf-16-le"
    if len(odd) >= 4 and not any(even) and all(odd):
        return "utf-16-be"
    return None


def _is_mostly_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(body)
        stray = len(text) - len(text.encode(errors="ignore").decode())
        valid = len(text) - len(text.encode("ascii", "ignore")) - stray
        return valid > 0 and valid >= stray
    return True


def _legacy_encoding(body: bytes, labels: list[str]) -> str:
    """Firefox's detector decides, unless it has little to go on and a label reads as well."""
    guess = whatwg.codec_name(whatwg.autodetect_encoding(body + b"\n")) or "cp1252"
    if guess in labels or not labels:
        return guess
    words = dict.fromkeys(word[0] for word in islice(_FOREIGN_WORD.finditer(body), _SAMPLE_WORDS))
    sample = b" ".join(words)

    def oddities(codec: str) -> int:
        return len(_ODDITY.findall(whatwg.decode(sample, codec)))

    label = min(labels, key=oddities)
    if oddities(label) != oddities(guess):
        return min(label, guess, key=oddities)
    return guess if len(words) >= _AMPLE_WORDS and not _NEVER_GUESSED.fullmatch(label) else label


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return whatwg.decode(error.object[error.start : error.end], "cp1252"), error.end


codecs.register_error(STRAY_BYTES, _read_as_windows_1252)
