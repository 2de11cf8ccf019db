"""A schedule's overrides of what is read from a page."""

from tests.support.pages import frame, front, story
from tests.support.web import tagged


def schedule(site, *lines):
    return "\n".join([f'[[site]]\nurl = "{site.url}"', *lines])


def priced(price, word="seven"):
    return tagged(story("a", word, after=f"<aside><b class='price'>{price}</b></aside>"))


def test_a_rule_applies_to_the_pages_that_it_matches(crawler, site):
    paths = site.publish(2)
    text = schedule(
        site, "[[site.rule]]", 'match = "/news/0"', "ignore = 'counted \\w+ complaints'"
    )
    crawler.run_file(text)
    site.routes |= {path: story(path, "nine") for path in paths}
    crawler.run_file(text, visit_all=True)
    assert crawler.column("SELECT url FROM changes") == ["/news/1"]
    assert crawler.column("SELECT url FROM suppressed") == ["/news/0"]


def test_changing_a_rule_raises_no_alert_and_the_new_rule_holds(crawler, site):
    site.routes["/"] = priced("£5")
    crawler.run_file(schedule(site))
    site.routes["/"] = priced("£5", "nine")
    crawler.run_file(schedule(site, 'select = ".price"'), visit_all=True)
    assert crawler.events() == []
    site.routes["/"] = priced("£6", "nine")
    crawler.run_file(schedule(site, 'select = ".price"'), visit_all=True)
    assert crawler.rows("SELECT removed_text, added_text FROM changes") == [("£5", "£6")]


def test_fields_are_logged_when_they_are_named_and_when_they_change(crawler, site):
    site.routes["/"] = priced("£5")
    crawler.run_file(schedule(site))
    for price in ("£5", "£5", "£6"):
        site.routes["/"] = priced(price)
        crawler.run_file(schedule(site, 'fields = { price = ".price" }'), visit_all=True)
    assert crawler.rows("SELECT name, value FROM fields ORDER BY first_seen_at") == [
        ("price", "£5"),
        ("price", "£6"),
    ]


def test_a_selector_that_stops_matching_is_reported_once(crawler, site):
    site.routes["/"] = priced("£5")
    text = schedule(site, 'select = ".price"')
    crawler.run_file(text)
    site.routes["/"] = frame("Shop", "<h1>Shop</h1><p>We have redesigned this page for you.</p>")
    told = [m for _ in range(2) for m in crawler.run_file(text, visit_all=True).messages]
    assert len([message for message in told if ".price matches nothing" in message]) == 1
    assert crawler.events() == []


def test_small_edits_are_hidden_only_on_request(crawler, site):
    text = schedule(site, "min_simhash_distance = 20")
    for body in (story("a"), story("a", "nine")):
        site.routes["/"] = body
        crawler.run_file(text, visit_all=True)
    assert (crawler.events(), crawler.count("suppressed")) == ([], 1)


def test_reading_a_listing_again_under_new_settings_forgets_no_item(crawler, site):
    paths = [f"/news/{number}" for number in range(9)]
    for items, depth in ((paths[:8], 0), (paths[1:], 0), (paths[1:], 1), (paths[:8], 1)):
        site.routes["/"] = tagged(front(items))
        crawler.again(depth=depth, exclude="/news/")
    assert crawler.column("SELECT kind FROM changes") == ["listing"]
