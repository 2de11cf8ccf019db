"""Addresses: one spelling for each, and their parts."""

import re
from functools import cache
from ipaddress import ip_address
from typing import TYPE_CHECKING

from ada_url import join_url

from recrawl.errors import UsageError

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

MAX_URL_LENGTH = 2048

# Only names that an advertising or analytics product has made its own. Short ones such as `ref`
# or `source` select content on some sites, so those are left to be learned site by site.
_TRACKER = r"""
    (?: (?:utm|mtm|itm|hsa)_\w+ | pk_(?:campaign|kwd|keyword|source|medium|content|cid)
      | at_(?:campaign|campaign_type|medium|custom\d|format|link_\w+|ptr_name|bbc_team)
      | ns_(?:campaign|mchannel|source|linkname|fee) | wt_z?mc | wt\.mc_id | xtor
      | [gd]clid | gclsrc | [gw]braid | gad_source | gad_campaignid | srsltid | _ga | _gl
      | fbclid | igshid | mibextid | msclkid | twclid | ttclid | yclid | ysclid | li_fat_id
      | mc_[ce]id | mkt_tok | _hsenc | _hsmi | __hs(?:sc|tc|fp) | hsctatracking | _openstat
      | vero_(?:id|conv) | oly_(?:anon|enc)_id | ck_subscriber_id | s_kwcid | ef_id
      | guccounter | guce_referrer(?:_sig)? | __twitter_impression
    ) (?:=.*)?
"""
# `sid` and `session_id` also number stories and conference sessions: the value must be a token.
_SESSION = r"""
    (?:phpsessid | jsessionid | aspsessionid[a-z]* | cfid | cftoken | oscsid | zenid) = .*
  | sid = [0-9a-f]{32}
  | (?:sess(?:ion)?_?id) = [0-9a-z]{24,}
"""
_NEEDLESS_PARAMETER = re.compile(f"{_TRACKER} | {_SESSION}", re.IGNORECASE | re.VERBOSE)
# Java's path parameter, and the segment of ASP.NET's cookieless sessions.
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/;]*|/\(S\([0-9a-z]{24}\)\)(?=/)", re.IGNORECASE)

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_WRAPPING = " \t\r\n\xa0\ufeff\u200b<>\"'“”‘’"  # what comes along with a pasted address
# `user@`, or `user:password@` with any characters in the password.
_CREDENTIALS = re.compile(
    r"(?:[a-z]+:[/\\]+)?+(?:[^/\\?#]*|[^/\\?#:\[]*:(?!\d*[/?#]).*)@", re.IGNORECASE
)
_SEED_HINT = 'write it like "https://example.com/news"'


def resolve(url: str, base: str | None) -> str | None:
    """The address a browser would request for `url`; None unless it is valid http or https."""
    if not url.isascii():
        url = _SURROGATE.sub("\ufffd", url)
    try:
        absolute: str = join_url(base or "about:blank", url)
    except ValueError:
        return None
    return absolute.partition("#")[0] if absolute.startswith(("http://", "https://")) else None


def normalise(url: str, base: str | None = None) -> str | None:
    """`resolve`, less session ids and known trackers. Nothing else is dropped or reordered."""
    absolute = resolve(url, base)
    if absolute is None:
        return None
    address, _, query = absolute.partition("?")
    if query:
        pairs = query.split("&")
        kept = [pair for pair in pairs if not _NEEDLESS_PARAMETER.fullmatch(pair)]
        if len(kept) < len(pairs):
            absolute = f"{address}?{'&'.join(kept)}" if any(kept) else address
    if ";" in address or "(" in address:
        start = address.index("/", len("https://"))
        path, found = _SESSION_IN_PATH.subn("", address[start:])
        if found:  # what is left may be a dot segment, so it is parsed again
            return normalise(address[:start] + path + absolute[len(address) :])
    return absolute


def route_of(url: str) -> str:
    """The fragment by which a page's scripts choose what to show, like `#/guide`; or nothing."""
    fragment = url.partition("#")[2]
    if not fragment.startswith(("/", "!")) or not fragment.strip("/!"):
        return ""
    escaped: str = join_url("http://route/", "#" + _SURROGATE.sub("\ufffd", fragment))
    return escaped.removeprefix("http://route/")


def parse_routed_seed(text: str) -> str:
    """`parse_seed`, with any hash route kept."""
    return parse_seed(text) + route_of(text.strip(_WRAPPING))


def parse_seed(text: str) -> str:
    """The normalised address for what a person typed or pasted."""
    typed = text.strip(_WRAPPING)
    if not typed:
        raise UsageError(f"the address is empty: {_SEED_HINT}")
    typed = re.sub(r"^feed:(?://|(?=https?:))|^//", "", typed, flags=re.IGNORECASE)
    # Checked first, and never quoted, so that a password cannot reach a log.
    if _CREDENTIALS.match(typed):
        raise UsageError(
            f'the address at "{typed.rpartition("@")[2]}" holds a user name or password, which '
            "would be stored in the history: take it out, and give the site a header that "
            "reads its credentials from the environment"
        )
    if re.match(r"[/\\~]|\.\.?[/\\]|[a-z]:\\|file:", typed, re.IGNORECASE):
        raise UsageError(f'"{typed}" is a file path, not a web address: {_SEED_HINT}')
    if re.match(r"https?;?//", typed, re.IGNORECASE):
        raise UsageError(f'"{typed}" lacks the colon after its scheme: {_SEED_HINT}')
    if re.search(r"\shttps?://|,https?://[^/]*/?$|[\r\n]", typed):
        raise UsageError(f'"{typed}" holds several addresses: give each one separately')
    scheme = _SCHEME.match(typed)
    if scheme and "." not in scheme[1] and scheme[1].lower() not in ("http", "https"):
        raise UsageError(f'"{typed}" uses {scheme[1]}:, but only http: and https: can be crawled')
    has_scheme = scheme is not None and "." not in scheme[1]
    url = normalise(typed if has_scheme else f"http://{typed}")
    if url is None or "" in hostname_of(url).removesuffix(".").split("."):
        raise UsageError(f'"{typed}" has no valid host name and port: {_SEED_HINT}')
    if not has_scheme and not _is_local(hostname_of(url)) and not re.match(r"[^/]*:80\b", typed):
        url = normalise(f"https://{typed}") or url
    if len(url) > MAX_URL_LENGTH:
        raise UsageError(f'"{typed[:60]}…" is longer than {MAX_URL_LENGTH} characters')
    return url


def origin_of(url: str) -> str:
    """`scheme://host[:port]`. This and the functions below take normalised addresses."""
    return f"{url.partition(':')[0]}://{host_of(url)}"


def host_of(url: str) -> str:
    """`host[:port]`."""
    host = url.split("/", 3)[2]
    return host.rpartition("@")[2] if "@" in host else host


def hostname_of(url: str) -> str:
    """The host, without its port or the brackets of an IPv6 address."""
    host = host_of(url)
    return host[1 : host.index("]")] if host.startswith("[") else host.partition(":")[0]


def site_of(url: str) -> str:
    """`host[:port]` without a leading `www.`."""
    return host_of(url).removeprefix("www.")


def twin_of(host: str) -> str:
    """The host with `www.` if it has none, and otherwise without."""
    return host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"


def path_of(url: str) -> str:
    """The path with its query."""
    start = url.find("/", len("https://"))
    return url[start:] if start > 0 else ""


def has_credentials(url: str) -> bool:
    return "@" in url and not url.startswith(origin_of(url) + "/")


def registered_domain(hostname: str) -> str | None:
    """`bbc.co.uk` for `news.bbc.co.uk`; None for IP addresses and names with no public suffix."""
    if _is_local(hostname):
        return None
    domain: str | None = _suffixes().privatesuffix(hostname)
    return domain


def _is_local(hostname: str) -> bool:
    """Whether this is localhost or an IP address, which rarely have a certificate."""
    try:
        ip_address(hostname)
    except ValueError:
        return hostname.removesuffix(".").rpartition(".")[2] == "localhost"
    return True


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False)
