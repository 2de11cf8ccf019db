"""`public_only`: sites and destinations that get no exemption from the address guard."""

import pytest

from tests.support import pages
from tests.support.web import moved
from tests.support.webhook import webhook


@pytest.mark.parametrize("top", ["", "intranet = true\n"])
def test_a_seed_whose_name_leads_inside_is_refused(crawler, site, names, top):
    site.publish(1)
    names["news.test"] = "127.0.0.1"
    seed = f"http://news.test:{site.port}/"
    report = crawler.run_file(f'{top}[[site]]\nurl = "{seed}"\npublic_only = true')
    assert site.log == []
    assert "non-public address 127.0.0.1" in str(report.messages)


def test_it_neither_borrows_nor_lends_an_exemption(crawler, site, new_site):
    beside, named = new_site(), new_site("127.0.0.2")
    site.routes["/"] = pages.story("a")
    site.routes["/away"] = moved(named.url)
    crawler.run_file(f"""
        [[site]]
        url = ["{site.url}/", "{site.url}/away"]
        [[site]]
        url = ["{beside.url}/", "{named.url}/"]
        public_only = true
    """)
    assert "/away" in site.asked()
    assert beside.log == named.log == []


@pytest.mark.parametrize("public_only", [True, False])
def test_a_destination_is_guarded_where_it_is_dialled(crawler, site, public_only):
    site.publish(1)
    with webhook() as hook:
        report = crawler.run_file(f"""
            [[site]]
            url = "{site.url}/"
            [[deliver]]
            to = "json://localhost:{hook.server_port}/"
            public_only = {str(public_only).lower()}
        """)
    assert len(hook.bodies) == (not public_only)
    assert ("non-public address" in str(report.messages)) == public_only
