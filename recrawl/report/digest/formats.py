"""A digest in each of its five formats."""

import base64
import hashlib
import uuid
from dataclasses import asdict
from importlib.resources import files

from markupsafe import Markup

from recrawl.config.watch import DigestFormat
from recrawl.report.digest import plots
from recrawl.report.digest.model import Digest
from recrawl.report.digest.outline import outline
from recrawl.report.digest.text import digest_lines
from recrawl.report.tables import to_json
from recrawl.report.templating import environment


def render(digest: Digest, form: DigestFormat, limit: int | None = None) -> str:
    """With a `limit` of entries for each section, HTML is made for a mail: no script or plots."""
    if form == "json":
        return to_json(asdict(digest)) + "\n"
    told = outline(digest, limit)
    if form == "text":
        return "".join(f"{line}\n" for line in digest_lines(told))
    values: dict[str, object] = {"told": told, "digest": digest}
    if form == "atom":
        values["urn"] = lambda name: uuid.uuid5(uuid.UUID(digest.crawl_id), name).urn
    elif form == "html":
        values |= {"mail": True} if limit is not None else _page_values(digest)
    suffix = {"markdown": "md", "atom": "xml", "html": "html"}[form]
    return environment(__package__).get_template(f"digest.{suffix}").render(values)


def _page_values(digest: Digest) -> dict[str, object]:
    script = (files(__package__) / "templates" / "filter.js").read_text(encoding="utf-8")
    changes = (digest.hits, digest.removed, digest.headlines, digest.edits, digest.new)
    changes_too = (digest.details, digest.live_updates, digest.listings, digest.incidents)
    return {
        "mail": False,
        "sites": sorted({item.site for items in (*changes, *changes_too) for item in items}),
        "changes": plots.changes_plot(digest),
        "freshness": plots.freshness_plot(digest),
        "series": plots.SERIES,
        "script": Markup(script),
        # The page's policy lets this script run, and no other.
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
