"""The labels of a page's blocks, under the rules and the template that its data folder knows."""

from contextlib import suppress
from pathlib import Path

from recrawl import urls
from recrawl.config.settings import Site
from recrawl.detect.explain import LabelledBlock, label_blocks
from recrawl.detect.profile import HostProfile
from recrawl.errors import RecrawlError
from recrawl.model.document import Rules
from recrawl.report.show import Shown
from recrawl.store.lookup import inspecting


def stored_blocks(
    folder: Path, shown: Shown, body: bytes, site: Site | None, site_name: str | None
) -> list[LabelledBlock]:
    """Label a body's blocks under the rules of `site`, or else the latest run's for that name."""
    profile = b""
    with suppress(RecrawlError), inspecting(folder) as inspection:  # there may be no folder yet
        profile = inspection.state.blob("profile", urls.host_of(shown.url)) or b""
        site = site or next((s for s in inspection.schedule.sites if s.name == site_name), None)
    return label_blocks(
        body,
        url=shown.url,
        content_type=shown.content_type,
        rules=site.options_for(shown.url).content_rules if site else Rules(),
        host=HostProfile.from_bytes(profile),
    )
