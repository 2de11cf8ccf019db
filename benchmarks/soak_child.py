"""The soak's crawler: a process that stays up like the daemon, and runs when it is told the time.

Each line in says how far the clock is ahead. Each line out is JSON: the visits that the run has
committed so far or, at its end, what the process holds.
"""

import json
import os
import sys
import time
from pathlib import Path

from recrawl import Crawler, load_schedule


def tell(**facts: object) -> None:
    print(json.dumps(facts), flush=True)


def main() -> None:
    schedule = load_schedule(sys.argv[1])
    tell(ready=True)
    for line in sys.stdin:
        order = json.loads(line)
        with Crawler(
            schedule, clock=lambda ahead_s=order["skipped_s"]: time.time() + ahead_s
        ) as crawler:
            report = crawler.run(order["visit_all"], progress=lambda made, _: tell(committed=made))
        resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
        tell(
            committed=report.visits,
            resident_bytes=resident_pages * os.sysconf("SC_PAGE_SIZE"),
            open_files=len(list(Path("/proc/self/fd").iterdir())),
        )


if __name__ == "__main__":
    main()
