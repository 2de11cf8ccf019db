"""Which addresses belong to a site."""

from collections import Counter
from collections.abc import Iterable, Mapping

from recrawl import urls
from recrawl.config.patterns import first_match
from recrawl.config.settings import Site

OUT_OF_SCOPE = "out of scope"
_DOMAIN = "*."  # marks an adoption of a whole registered domain


class Scope:
    """The test of whether an address belongs to a site.

    `adopted` holds, by seed, the address that it redirects to or the domain of its entries.
    """

    def __init__(self, site: Site, adopted: Mapping[str, str]) -> None:
        self._site = site
        seeds = set(site.seeds)
        extra = [value for key, value in adopted.items() if key.partition(" ")[0] in seeds]
        roots = [*site.seeds, *(value for value in extra if not value.startswith(_DOMAIN))]
        self._hosts = {urls.site_of(root) for root in roots}
        self._domains = {value[len(_DOMAIN) :] for value in extra if value.startswith(_DOMAIN)}
        if site.scope == "domain":
            self._domains |= {domain for root in roots if (domain := _domain(root))}
        self._prefixes = tuple(map(_folder, roots)) if site.scope == "prefix" else ()

    @property
    def places(self) -> set[str]:
        """Its hosts and domains: each address in it has one of these among its `places_of`."""
        return self._hosts | self._domains

    def has_host(self, url: str) -> bool:
        return urls.site_of(url) in self._hosts or self._in_domains(url)

    def refusal(self, url: str) -> str | None:
        """The rule that keeps `url` out, if one does."""
        if not self.has_host(url):
            return OUT_OF_SCOPE
        if self._prefixes and not self._in_domains(url):
            place = urls.site_of(url) + _bare_path(url)
            if not f"{place}/".startswith(self._prefixes):
                return OUT_OF_SCOPE
        if "#" in url and self._site.options_for(url).render == "never":
            return "a hash route, which is not rendered"
        if refusal := self.exclusion(url):
            return refusal
        if self._site.include and not first_match(self._site.include, url, if_slow=True):
            return "matches no include pattern"
        return None

    def exclusion(self, url: str) -> str | None:
        pattern = first_match(self._site.exclude, url)
        return None if pattern is None else f"excluded by {pattern}"

    def _in_domains(self, url: str) -> bool:
        return bool(self._domains) and _domain(url) in self._domains


def places_of(url: str) -> set[str]:
    return {urls.site_of(url), _domain(url) or ""}


def redirect_adoption(seed: str, final_url: str) -> tuple[str, str]:
    """The key and value for `adopted` that take in the address a seed redirects to."""
    return f"{seed} redirect", final_url


def host_adoption(seed: str, url: str) -> tuple[str, str]:
    return f"{seed} {urls.site_of(url)}", f"{urls.origin_of(url)}/"


def feed_adoption(seed: str, entries: Iterable[str]) -> tuple[str, str] | None:
    """The public domain, or else the host, that most of a feed's entries use, if there is one."""
    places = (_DOMAIN + d if (d := _domain(url)) else f"{urls.origin_of(url)}/" for url in entries)
    counts = Counter(places)
    for place, count in counts.most_common(1):
        if 2 * count > counts.total():
            return f"{seed} entries", place
    return None


def _domain(url: str) -> str | None:
    return urls.registered_domain(urls.hostname_of(url))


def _bare_path(url: str) -> str:
    return urls.path_of(url).partition("#")[0].partition("?")[0]


def _folder(url: str) -> str:
    """The folder that a seed stands for: `/docs/` for `/docs`, `/docs/` and `/docs/index.html`."""
    parent, _, last = _bare_path(url).rpartition("/")
    is_file = last.rpartition(".")[2].isalpha() and "." in last
    return f"{urls.site_of(url)}{parent}/" + ("" if is_file or not last else f"{last}/")
