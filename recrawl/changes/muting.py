"""Which pages a schedule mutes: they are crawled and archived, but their changes are not told."""

from recrawl.config.settings import Schedule, Site
from recrawl.store.history import Connection, stream

_PAGES = "SELECT page_id, site, url FROM pages WHERE versions > 0 AND list_contains(?, site)"


def is_muted(schedule: Schedule | None, site: str, url: str) -> bool:
    """`url` is the page's current address. A site that the schedule does not have is not muted."""
    own = (each for each in _muting_sites(schedule) if each.name == site)
    return any(each.options_for(url).mute for each in own)


def muted_pages(connection: Connection, schedule: Schedule | None) -> set[int]:
    """The ids of the muted pages that have a version. It costs nothing where nothing is muted."""
    sites = {site.name: site for site in _muting_sites(schedule)}
    rows = stream(connection, _PAGES, list(sites)) if sites else ()
    return {page_id for page_id, site, url in rows if sites[site].options_for(url).mute}


def _muting_sites(schedule: Schedule | None) -> list[Site]:
    sites = schedule.sites if schedule else ()
    return [site for site in sites if site.mute or any(rule.mute for rule in site.rules)]
