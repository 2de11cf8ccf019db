"""A run over bare addresses in a folder that belongs to a schedule, which it must leave alone."""

from pathlib import Path

from recrawl import urls
from recrawl.config.load import load_schedule
from recrawl.config.settings import RunOptions, Schedule, Site, SiteOptions
from recrawl.store.lookup import ran_bare_addresses
from recrawl.store.queries.health import last_schedule_file
from recrawl.store.reader import reading
from recrawl.store.state import State


def as_guest(bare: Schedule, state: State) -> Schedule | None:
    """The folder's schedule, cut down to the sites of these addresses; None if it has none.

    An address on the host of one of its sites becomes a further seed of that site for this run.
    """
    if bare.source or ran_bare_addresses(state):
        return None
    with reading(bare.data) as connection:
        file = last_schedule_file(connection)
    if not (file and Path(file).is_file()):
        return None
    own = load_schedule(file)
    if own.data.resolve() != bare.data.resolve():
        return None  # the folder is a copy, or the schedule has gone elsewhere
    sites: dict[str, Site] = {}
    for site in bare.sites:
        host = next((s for s in own.sites if site.name in map(urls.site_of, s.seeds)), None)
        if host and (host := sites.get(host.name, host)):
            seeds = tuple(dict.fromkeys((*host.seeds, *site.seeds)))
            flags = _given(site, SiteOptions, but=("rules", "depth", "scope"))
            site = host.model_copy(update=flags | {"seeds": seeds, "label": host.name})
        sites[site.name] = site
    changes = {"sites": tuple(sites.values()), "deliveries": ()}
    return own.model_copy(update=_given(bare, RunOptions) | changes)


def _given(
    settings: RunOptions | SiteOptions,
    table: type[RunOptions | SiteOptions],
    but: tuple[str, ...] = (),
) -> dict[str, object]:
    """The settings of a table that were given, and are not just defaults."""
    names = settings.model_fields_set.intersection(table.model_fields).difference(but)
    return {name: getattr(settings, name) for name in names}
