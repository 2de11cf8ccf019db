"""The preview of a pasted address, and the checks before a site is saved."""

import pytest

from recrawl.config.editing.file import ScheduleFile
from recrawl.errors import UsageError
from recrawl.manage import preview
from recrawl.manage.saving import saving
from recrawl.manage.uploads import import_upload
from tests.support import pages
from tests.support.crawler import Borrower
from tests.support.web import Reply


@pytest.fixture
def file(tmp_path, monkeypatch, names, _warm):
    """Its previews run on the tests' workers, which know only the host names in `names`."""
    monkeypatch.setattr(preview, "Crawler", type("Lent", (Borrower,), {"lent": _warm[2]}))
    (path := tmp_path / "news.toml").write_text('delay = 0\n[[site]]\nurl = "a.example"\n')
    return ScheduleFile(path)


def test_it_shows_what_would_be_watched_and_leaves_no_trace(file, site):
    links = [*site.publish(30), "/tag/a", "https://elsewhere.example/a"]
    head = "<link rel='alternate' type='application/atom+xml' href='/feed'>"
    site.routes |= {
        "/": pages.front(links, head),
        "/feed": pages.feed([f"{site.url}/news/1"]),
        "/robots.txt": f"Sitemap: {site.url}/map.xml",
        "/map.xml": pages.sitemap([f"{site.url}/news/2"]),
    }
    before = file.path.read_bytes()
    found = preview.preview(file, {"url": site.url, "exclude": "/tag/"})
    assert (found.page.kind, found.following) == ("listing", 30)
    assert pages.headline("/news/3") in found.page.text
    assert found.feeds + found.sitemaps == (f"{site.url}/feed", f"{site.url}/map.xml")
    assert all(each.title for each in found.followed)
    assert {skip.reason for skip in found.skipped} == {"excluded by /tag/", "out of scope"}
    assert len(site.log) <= preview.MAX_REQUESTS
    assert (list(file.path.parent.iterdir()), file.path.read_bytes()) == ([file.path], before)


@pytest.mark.parametrize(
    ("routes", "cause"),
    [({"/robots.txt": "User-agent: *\nDisallow: /"}, "robots.txt"), ({"/": Reply("", 404)}, "404")],
)
def test_it_says_why_an_address_cannot_be_watched(file, site, routes, cause):
    site.routes |= routes
    found = preview.preview(file, {"url": site.url})
    assert found.page is None
    assert cause in found.problem


def test_when_shared_a_private_address_is_never_asked(file, site, names):
    file.is_shared, names["news.test"] = True, "127.0.0.1"
    assert "non-public" in preview.preview(file, {"url": f"http://news.test:{site.port}/"}).problem
    with pytest.raises(UsageError, match="not on the public internet"):
        preview.preview(file, {"url": site.url})
    with pytest.raises(UsageError, match="not on the public internet"):
        import_upload(file, None, "list.txt", f"b.example\n{site.url}".encode(), "list")
    assert site.log == []


def test_when_shared_the_owner_s_private_site_gains_no_address_but_can_be_changed(file, site):
    file.is_shared = True
    file.path.write_text(f'[[site]]\nurl = "{site.url}/"\n')
    with pytest.raises(UsageError, match="public internet"), saving(file, None) as draft:
        draft.change_site(site.host, {"url": [site.url, f"{site.url}/admin"]})
    with saving(file, None) as draft:
        draft.change_site(site.host, {"depth": 1})
    assert not file.read().schedule.sites[0].public_only


def test_a_faulty_selector_is_not_saved(file):
    with pytest.raises(UsageError, match=r"^select: "), saving(file, None) as draft:
        draft.change_site("a.example", {"select": "div["})
    assert "select" not in file.path.read_text()


def test_an_import_adds_what_is_new_and_tells_what_is_not(file):
    opml = """<opml><body><outline text="Local">
        <outline title="Echo" xmlUrl="https://echo.example/rss"/><outline xmlUrl="https://a.example/"/>
        <outline title="Private" xmlUrl="https://b.example/rss?token=hunter2"/>
    </outline></body></opml>"""
    done = import_upload(file, file.read().stamp, "feeds.opml", opml.encode("utf-16"), "list")
    assert [site.name for site in file.read().schedule.sites] == ["a.example", "Echo"]
    assert (done.known, len(done.losses)) == (1, 1)
    assert "hunter2" not in done.losses[0] + file.path.read_text()
    with pytest.raises(UsageError, match="neither OPML nor a list"):
        import_upload(file, None, "sheet.xlsx", b"PK\x03\x04\x00\x00xl", "list")


def test_rendering_is_not_switched_on_where_no_run_could_then_start(file):
    file.path.write_text(f'browser = "absent/chromium"\n{file.path.read_text()}')
    with pytest.raises(UsageError, match=r"^render: "), saving(file, None) as draft:
        draft.change_site("a.example", {"render": "auto"})
