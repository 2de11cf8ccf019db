"""The Jinja environment of every report, in which fetched text stays text."""

from functools import cache

import jinja2

from recrawl.diff.marking import clipped
from recrawl.report import markup


@cache
def environment(*packages: str) -> jinja2.Environment:
    """The environment for the `templates` folders of these packages, and of this one."""
    made = jinja2.Environment(
        loader=jinja2.ChoiceLoader(list(map(jinja2.PackageLoader, (*packages, __package__)))),
        auto_reload=False,
        autoescape=jinja2.select_autoescape(("html", "xml")),
        finalize=lambda value: markup.line(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters.update(
        link=markup.link,
        md=markup.markdown,
        diff_md=markup.diff_markdown,
        diff=markup.diff_html,
        clipped=clipped,
        number="{:,}".format,
        percent="{:.2f}%".format,
    )
    return made
