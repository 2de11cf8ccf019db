import gzip

import numpy as np
import pytest

from recrawl.errors import UsageError
from recrawl.model.document import Kind
from recrawl.sim import read_trace

CLEAN = """url,event,time
https://example.com/é,born,2025-03-01T00:00:00Z
https://example.com/feed.xml,born,2025-03-02T00:00:00Z
https://example.com/é,change,2025-03-04T14:05:00Z
https://example.com/feed.xml,gone,2025-03-31T00:00:00Z
"""
MARCH = 1_740_787_200.0
DAY = 86400


def read(tmp_path, content, **options):
    path = tmp_path / "trace.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_trace(path, **options)


def with_times(*times):
    header, *rows = CLEAN.splitlines()
    rows = [f'{row.rpartition(",")[0]},"{time}"' for row, time in zip(rows, times, strict=True)]
    return "\n".join([header, *rows])


def assert_as_clean(trace):
    assert trace.urls == ("https://example.com/é", "https://example.com/feed.xml")
    assert trace.kinds == (Kind.ARTICLE, Kind.FEED)
    np.testing.assert_equal(trace.published_at, [np.nan, MARCH + DAY])
    assert trace.gone_at.tolist() == [np.inf, MARCH + 30 * DAY]
    assert trace.changes.at.tolist() == [MARCH + 3 * DAY + 14 * 3600 + 300]


SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "padding": CLEAN.replace(",", " , "),
    "case": CLEAN.replace("url,event,time", "URL,Event,Time (UTC)").replace("born", "Born"),
    "titles and blanks": "My trace\n,,\n\n" + CLEAN.replace("Z\n", "Z\n,,\n\n"),
    "two files joined": CLEAN.replace("05:00Z\n", "05:00Z\nurl,event,time\n"),
    "unsorted": "\n".join([CLEAN.splitlines()[0], *CLEAN.splitlines()[:0:-1]]),
    "more columns": "".join(f"n,{line},\n" for line in CLEAN.splitlines()),
    "day first": with_times("01/03/2025", "02/03/2025", "04/03/2025 14:05", "31/03/2025"),
    "month first": with_times("3/1/25", "3/2/25", "3/4/25 2:05 PM", "3/31/25"),
    "dotted": with_times("01.03.2025", "02.03.2025", "04.03.2025 14:05:00", "31.03.2025"),
    "written": with_times("1 Mar 2025", "March 2, 2025", "4 Mar 2025 15:05 +0100", "2025/03/31"),
    "unix": with_times(1740787200, 1740873600.0, 1741097100000, 1743379200),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_trace_reads_the_same_however_it_was_saved(tmp_path, content):
    assert_as_clean(read(tmp_path, content))


def test_ambiguous_dates_are_refused_until_their_order_is_given(tmp_path):
    content = with_times("01/03/2025", "02/03/2025", "04/03/2025", "05/03/2025")
    with pytest.raises(UsageError, match=r'line 2: "01/03/2025".*--dates dmy'):
        read(tmp_path, content)
    assert read(tmp_path, content, dates="dmy").end == MARCH + 4 * DAY
    assert read(tmp_path, content, dates="mdy").end == MARCH + 63 * DAY


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        ("url,event,time\n", "no events"),
        (CLEAN.replace("event", "what"), 'line 1 has no column "event"'),
        (CLEAN.encode("utf-16-le"), "line 1 is not UTF-8 text"),
        (CLEAN.replace(",change", ',"change'), "line 4 opens a quote"),
        (with_times("25/03/01", "25/03/02", "25/03/04", "25/03/31"), "line 2.*--dates ymd"),
        (CLEAN.replace("time", "time,time"), 'two columns named "time"'),
        (CLEAN.replace("change", "edited"), 'line 4: "edited" is not a known event'),
        (CLEAN.replace("2025-03-02T00:00:00Z", "soon"), 'line 3: "soon" is not a time'),
        (CLEAN.replace("2025-03-02T00:00:00Z", "45718"), 'line 3: "45718" is not a time'),
        (CLEAN.replace(",2025-03-02T00:00:00Z", ""), "line 3 has no time"),
        (CLEAN.replace("feed.xml", "a,b"), "line 3 has too many cells"),
        (with_times("13/03/2025", "03/14/2025", "15/03/2025", "16/03/2025"), "line 3.*order"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:40], "cut short"),
        (b"PK\x03\x04", "save the table as CSV"),
    ],
)
def test_a_faulty_trace_names_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(UsageError, match=f"trace.csv: .*{message}"):
        read(tmp_path, content)


def test_a_kind_column_overrules_the_address(tmp_path):
    content = CLEAN.replace("time", "time,kind").replace("05:00Z", "05:00Z,Listing")
    assert read(tmp_path, content).kinds == (Kind.LISTING, Kind.FEED)
