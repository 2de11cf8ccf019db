"""A day on nine outlets: 300 changes, of which a handful matter."""

import random

from recrawl.model.records import Event
from tests.report.archive import Archive
from tests.support.templates import built_once

NAMES = ["courier", "echo", "gazette", "herald", "ledger", "mercury", "observer", "post", "tribune"]
OUTLETS = [f"{name}.test" for name in NAMES]
PLACES = ["Larkfield", "Saltby", "Orwick", "Denholm", "Marsh End", "Kelby", "Northgate", "Ashcombe"]
TOPICS = [
    "council delays vote on harbour wall after residents object",
    "hospital to open new wing as waiting lists grow",
    "ferry crews call off strike after late talks",
    "school wins appeal over playing fields",
    "traders count the cost of a wet summer",
    "bypass plan goes to a public inquiry",
]
TEXT = (
    "On Monday, the committee met in the old town hall to hear from people who live nearby.\n"
    "In all, 25 speakers were heard, and the meeting began late because of the weather.\n"
    "The plant stands by the sea, and the colour of its walls has long been a local joke.\n"
    "A further report is due in the spring, when the work is expected to resume."
)
COSMETIC = [("Monday,", "Monday"), ("25 sp", "twenty-five sp"), ("colour", "color")]
SLIGHT = [("plant", "station"), ("old town", "former town"), ("long been", "always been")]
ADDED = "Members will visit the site before they decide, a spokesman added."
# The headline, a sentence, and what is replaced in them.
WEIGHTY = [
    (
        "Inquiry opens into collapse of quay",
        "The firm did not know of the fault before the wall gave way, its director said.",
        ("did not know", "did know"),
    ),
    (
        "Cannery and union reach deal on night shift",
        "Both sides agreed that forty workers would move to days.",
        ("forty", "fourteen"),
    ),
    (
        "Minister denies meeting donor before ruling",
        "The ruling cleared the way for homes on the marsh.",
        ("denies", "admits"),
    ),
    (
        "Dredging contract awarded without a tender",
        "The contract went to Désirée Nautique, papers show.",
        ("Désirée Nautique", "Hartley Marine"),
    ),
    (
        "Treasurer questioned over missing funds",
        "He allegedly moved the money to an account of his own.",
        ("allegedly ", ""),
    ),
]
REMOVED = "Mayor's firm was paid twice for the same work"


@built_once
def newsday(data):
    archive, chance = Archive(data), random.Random(1)
    with archive.run(0):
        for n in range(250):
            title = f"{chance.choice(PLACES)} {chance.choice(TOPICS)}"
            archive.publish(n, title, TEXT, site=OUTLETS[n % 9], backlog=True)
        for n, (title, sentence, _) in enumerate(WEIGHTY):
            archive.publish(f"w{n}", title, f"{TEXT}\n{sentence}", site=OUTLETS[n], backlog=True)
        archive.publish("gone", REMOVED, TEXT, site=OUTLETS[5], backlog=True)
        archive.publish("signed", "Why the bypass must be built", TEXT, OUTLETS[6], backlog=True)
        archive.publish("shares", "Shares close at 7000", TEXT, site=OUTLETS[7], backlog=True)
        archive.publish("storm", "Live: storm closes 1 road", TEXT, site=OUTLETS[8], backlog=True)
    posts = TEXT
    for hour in range(1, 22):
        with archive.run(hour):
            archive.edit("shares", f"{6999 + hour}", f"{7000 + hour}")
            post = f"At {hour} o'clock the river rose again and one more road was shut to traffic."
            posts = f"{posts}\n{post}"
            archive.rewrite("storm", f"Live: storm closes {hour + 1} roads", posts)
            for n in range(hour - 1, 250, 21):
                if n % 10 < 5:
                    archive.edit(n, *chance.choice(COSMETIC))
                elif n % 10 < 8:
                    archive.edit(n, *chance.choice(SLIGHT))
                elif n % 10 == 8:
                    archive.append(n, ADDED)
                else:
                    archive.retitle(n, lambda title: f"{title} again")
            for n in range(3):
                title = f"{chance.choice(PLACES)} {chance.choice(TOPICS)}"
                archive.publish(f"new{hour}-{n}", title, TEXT, site=chance.choice(OUTLETS))
            for n, (_, _, change) in enumerate(WEIGHTY):
                if hour == 3 * n + 2:
                    archive.edit(f"w{n}", *change, *COSMETIC[0])
            if hour == 9:
                archive.event("gone", Event.REMOVED, "HTTP 410")
                archive.event("signed", Event.DETAILS, byline=("Ann Roe", "Staff"))
                archive.event(0, Event.PAYWALLED)
    return archive
