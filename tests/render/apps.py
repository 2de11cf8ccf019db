"""Pages that are built by their scripts, for the scriptable site."""

import json

import pytest

from recrawl.errors import UsageError
from recrawl.render.chromium import find_browser
from tests.support.pages import headline, paragraphs
from tests.support.web import Reply, tagged

SHELL = (
    '<!doctype html><title>Valley Echo</title><div id="app"></div><script src="/app.js"></script>'
)
SHOW = "const show = (data) => (app.innerHTML = data.html);"
LOAD = "const load = (...a) => fetch(...a).then((r) => r.json());"
# Each page's data is at its path, or its hash route, under /data.
APP = "load('/data' + (location.hash.slice(1) || location.pathname)).then(show);"


def _lack():
    try:
        find_browser(None)
    except UsageError as error:
        return str(error)
    return ""


needs_chromium = pytest.mark.skipif(bool(_lack()), reason=_lack())


def script(code):
    return tagged(SHOW + LOAD + code, **{"Content-Type": "text/javascript"})


def inline(code, markup=""):
    """A shell that holds its own script."""
    return SHELL.replace(
        '<script src="/app.js">', f"{markup}<script>{SHOW}{LOAD}{code};'.innerHTML='"
    )


def article(key, word="seven"):
    text = "".join(f"<p>{each}</p>" for each in paragraphs(key, word))
    return f"<article><h1>{headline(key)}</h1>{text}</article>"


def data(key, word="seven", **more):
    return json.dumps({"html": article(key, word), **more})


def showing(key, word="seven"):
    """Code that shows a story at once."""
    return f"show({data(key, word)});"


def serve(site, *paths, code=APP):
    site.routes["/app.js"] = script(code)
    for path in paths:
        site.routes[path] = tagged(SHELL)
        edit(site, path, "seven")


def edit(site, path, word):
    site.routes[f"/data{path}"] = tagged(data(path, word))


def shared(body):
    """An answer that pages of other origins may read."""
    return Reply(body, headers={"Access-Control-Allow-Origin": "*"})


def renders(crawler):
    """How many renders each run has made."""
    query = "SELECT count(*) FILTER (rendered) FROM visits GROUP BY run_id ORDER BY run_id"
    return crawler.column(query)


def edits(crawler):
    return crawler.rows("SELECT url, kind, added_text FROM changes ORDER BY seq")
