import csv
import gzip

import pytest

from recrawl.detect.compare import compare
from recrawl.model.document import Verdict


@pytest.mark.slow
def test_a_sample_of_labelled_pairs_is_judged_as_labelled(shared_data):
    folder = shared_data / "pairs"
    with (folder / "pairs.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))[::8]
    wrong = []
    for row in rows:
        old, new = (gzip.decompress((folder / row[side]).read_bytes()) for side in ("old", "new"))
        finding = compare(old, new, url=row["url"])
        assert finding.changed or finding.verdict in (Verdict.NOISE, Verdict.SAME_TEXT)
        if finding.changed != (row["label"] == "change"):
            wrong.append(row["id"])
    assert len(wrong) <= len(rows) // 40, wrong
