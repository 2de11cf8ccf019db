"""Which pages a schedule mutes: they are crawled and archived, but their changes are not told."""

from collections.abc import Sequence

from recrawl.config.muting import mutes
from recrawl.config.settings import Schedule, Site
from recrawl.store.history import Connection, stream
from recrawl.store.queries.life import former_addresses

_PAGES = "SELECT page_id, site, url FROM pages WHERE versions > 0 AND list_contains(?, site)"


def is_muted(schedule: Schedule | None, site: str, url: str, former: Sequence[str] = ()) -> bool:
    """Whether the page now at `url` is muted. One of a site that the schedule lacks is not."""
    own = (each for each in muting_sites(schedule) if each.name == site)
    return any(mutes(each, url, former) for each in own)


def muted_pages(connection: Connection, schedule: Schedule | None) -> set[int]:
    """The ids of the muted pages that have a version. It costs nothing where nothing is muted."""
    sites = {site.name: site for site in muting_sites(schedule)}
    if not sites:
        return set()
    former, rows = former_addresses(connection), stream(connection, _PAGES, list(sites))
    return {page for page, site, url in rows if mutes(sites[site], url, former.get(page, ()))}


def muting_sites(schedule: Schedule | None) -> list[Site]:
    """The sites that mute any of their pages."""
    sites = schedule.sites if schedule else ()
    return [site for site in sites if site.mute or any(rule.mute for rule in site.rules)]
