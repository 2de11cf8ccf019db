"""A site's own request headers, with secrets taken from the environment."""

import base64
import os
import re

from recrawl.config.settings import Site
from recrawl.errors import UsageError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_NAME = re.compile(r"authorization|cookie|token|secret|key|password", re.IGNORECASE)
_OURS = {"host", "accept-encoding", "if-none-match", "if-modified-since", "range", "user-agent"}


def headers_of(site: Site) -> tuple[tuple[str, str], ...]:
    """The site's headers, with variables filled in. Errors never hold a value."""
    headers = []
    for name, template in site.headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise UsageError(f'headers: "{name}" is not a header name')
        if name.lower() in _OURS:
            hint = "; set contact to add to it" if name.lower() == "user-agent" else ""
            raise UsageError(f"headers: recrawl sets {name} itself{hint}")
        secret = bool(_SECRET_NAME.search(name))
        value = expand(f"headers.{name}", template.get_secret_value(), secret).strip()
        if not (value.isascii() and value.isprintable()):
            raise UsageError(f"headers.{name}: the value must be one line of ASCII")
        headers.append((name, value))
    if site.basic_auth:
        login = expand("basic_auth", site.basic_auth.get_secret_value(), secret=True)
        if ":" not in login:
            raise UsageError('basic_auth: write it like "name:${PASSWORD}"')
        headers.append(("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}"))
    return tuple(headers)


def expand(key: str, template: str, secret: bool) -> str:
    """The template with each `${NAME}` filled in from the environment. A `secret` needs one."""
    names = _VARIABLE.findall(template)
    if secret and not names:
        raise UsageError(
            f'{key}: keep secrets out of the file: write "${{NAME}}" and set NAME in the '
            "environment"
        )
    for name in names:
        if name not in os.environ:
            raise UsageError(
                f"{key}: the environment variable {name} is not set: export it, or for cron set it "
                "in the crontab"
            )
    return _VARIABLE.sub(lambda match: os.environ[match[1]], template)
