"""Text as a reader sees it: tidy lines, and words in any script."""

import re
import unicodedata

# Soft hyphens, zero-width spaces, direction marks, variation selectors and control codes. The two
# joiners are spelling after an Arabic or Indic letter, and invisible anywhere else.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064"
    "\u2066-\u2069\ud800-\udfff\ufe00-\ufe0f\ufeff]|(?<![\u0600-\u0dff])[\u200c\u200d]"
)
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han put no spaces between words, so each of their
# characters stands for a word.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U0003ffff"
)
_PUNCTUATION = (
    r""".,;:!?()\[\]{}"'‘’‚“”„«»‹›…—|·•¿¡،؛؟।॥""" + "\u3001-\u3003\u3008-\u3011，！？：；（）"
)
# Defined by what ends a word, because `\w` leaves out vowel signs, currencies and minus signs.
_LETTER = rf"[^\s{UNSPACED}{_PUNCTUATION}]"
_JOINER = "[.,:'’]"  # between two letters, it is part of the word
_WORD = rf"[{UNSPACED}]|{_LETTER}+(?:{_JOINER}{_LETTER}+)*"
WORD = re.compile(_WORD)
TOKEN = re.compile(rf"{_WORD}|\S")
# To cut a text at these and at its spaces gives the same words and tokens, several times faster.
_MARK = re.compile(rf"([{_PUNCTUATION}])(?<!{_LETTER}{_JOINER}(?={_LETTER}))")
_UNSPACED_LETTER = re.compile(f"([{UNSPACED}])")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_BEYOND_SPACED = re.compile("[^\0-\u0dff\u2000-\u2fff]")  # far quicker to rule out
_PLAIN = dict(zip("‘’‚“”„‐‑–−", "'''\"\"\"----", strict=True))
_DIVIDERS = dict.fromkeys("—|·•", "-")
_SENTENCE_END = re.compile(r"""[.!?。！？؟।۔։።]["'”’»)」]*$""")
_FIGURE = re.compile(
    r"[\d$€£¥₹₽₩₪₺%]|^(?:(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|(?:dozen|hundred|thousand|[mb]illion|trillion|third|quarter|(?:fif|six|eigh|ten)th)s?"
    r"|half)(?:-|$))",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    """The text as one line, without invisible characters, in composed form."""
    text = " ".join(text.split())
    if text.isascii() and text.isprintable():
        return text
    if not text.isprintable() or "\ufe0f" in text or "\u034f" in text:
        text = " ".join(_INVISIBLE.sub("", text).split())
    return unicodedata.normalize("NFC", text)


def plain(text: str) -> str:
    """The text with one form of quotation mark and of hyphen. Offsets are kept."""
    return text if text.isascii() else _replaced(text, _PLAIN)


def tokens(text: str) -> list[str]:
    """Words and punctuation marks. Two texts read the same when these are equal."""
    return _split(_replaced(" ".join(_MARK.split(plain(text))), _DIVIDERS))


def words_of(text: str) -> list[str]:
    """The words, without case or punctuation, for measures of likeness."""
    return _split(_MARK.sub(" ", plain(text).casefold()))


def _replaced(text: str, characters: dict[str, str]) -> str:
    """As `str.translate`, which is far slower on a text that is not ASCII."""
    for old, new in characters.items():
        text = text.replace(old, new)
    return text


def _split(text: str) -> list[str]:
    """At spaces, and around each character of a script that has none."""
    if not text.isascii() and _BEYOND_SPACED.search(text):
        text = " ".join(_UNSPACED_LETTER.split(text))
    return text.split()


def size(text: str) -> int:
    """Length in Latin letters' worth of meaning, so that one threshold serves every script."""
    if text.isascii() or not _BEYOND_SPACED.search(text):
        return len(text)
    return len(text) + sum(map(len, _UNSPACED_RUN.findall(text))) * 3 // 2


def is_figure(token: str) -> bool:
    """Whether a token is a number, in digits or in English words, or its currency."""
    return bool(_FIGURE.search(token))


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-6:]))
