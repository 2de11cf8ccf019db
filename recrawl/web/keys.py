"""The secrets by which a visitor is known: a token or a password, and what is derived from it."""

import hmac
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from recrawl.durations import DAY_S

PASSWORD_VARIABLE = "RECRAWL_PASSWORD"
MIN_PASSWORD_CHARS = 10
SESSION_S = int(30 * DAY_S)

_TOKEN_BYTES = 24


class Keys:
    """Checks secrets and makes sessions. With a password, the token is only a salt."""

    def __init__(self, token: str, password: str | None) -> None:
        self.token = token
        self.has_password = password is not None
        self._secret = password or token
        # Browsers do not keep the ports of a host apart, so each folder's cookie has its own name.
        self.cookie_name = f"recrawl-{self._derived('cookie')[:8]}"
        self.feed_key = self._derived("feed")  # opens the Atom feeds, and nothing else

    def is_secret(self, text: str) -> bool:
        return same(text, self._secret)

    def new_session(self) -> str:
        expires = str(int(time.time()) + SESSION_S)
        return f"{expires}.{self._derived(f'session {expires}')}"

    def is_session(self, text: str) -> bool:
        expires, _, proof = text.partition(".")
        return same(proof, self._derived(f"session {expires}")) and int(expires) > time.time()

    def _derived(self, purpose: str) -> str:
        key = _bytes(f"{self.token} {self._secret}")
        return hmac.new(key, _bytes(purpose), "sha256").hexdigest()[:40]


def same(given: str, right: str) -> bool:
    """Compare in a time that says nothing of how much agrees."""
    return hmac.compare_digest(_bytes(given), _bytes(right))


def stored_token(file: Path) -> str:
    """The token in this file, which only its owner may read; or a new one, stored if it can be."""
    with suppress(OSError, ValueError):
        if len(token := file.read_text(encoding="ascii").strip()) >= _TOKEN_BYTES:
            return token
    token = secrets.token_hex(_TOKEN_BYTES)
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as stream:
            stream.write(token)
    return token


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
