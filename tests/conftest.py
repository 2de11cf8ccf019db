import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from recrawl.config.load import schedule_for
from recrawl.workers.executor import Capacity
from recrawl.workers.local import LocalExecutor
from tests.support.command import recrawl
from tests.support.crawler import Clock, Crawler, Names
from tests.support.web import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    """Whatever needs the demo's fortnight or a browser is slow."""
    for item in items:
        if {"demo_data", "browser"}.intersection(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def shared_data():
    """Third-party pages, traces and format cases, which cannot be kept in this repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the third-party test data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def demo_data(tmp_path_factory, worker_id):
    """The demo's data folder, which is made once. Copy it before writing to it.

    Each test process has its own copy, since even reading makes SQLite's files come and go.
    """
    own = tmp_path_factory.getbasetemp()
    base = own if worker_id == "master" else own.parent
    with FileLock(base / "demo.lock"):
        if not (base / "demo.txt").exists():
            done = recrawl("demo", "--data", base / "demo")
            assert done.returncode == 0, done.stderr
            (base / "demo.txt").write_text(done.stdout)
    if own != base:
        shutil.copytree(base / "demo", own / "demo")
        shutil.copy(base / "demo.txt", own)
    return own / "demo"


@pytest.fixture(scope="session")
def _warm():
    """One executor for all tests, since starting a worker takes longer than most of them."""
    clock, names = Clock(), Names()
    with LocalExecutor(
        Capacity.of(schedule_for(["localhost"], workers=1)), clock, names
    ) as executor:
        yield clock, names, executor


@pytest.fixture
def clock(_warm):
    _warm[0].skipped_s = 0.0
    return _warm[0]


@pytest.fixture
def names(_warm):
    """Host name to loopback address. No other name resolves."""
    _warm[1].clear()
    return _warm[1]


@pytest.fixture
def new_site(clock):
    sites = []

    def start(address="127.0.0.1", tls=None):
        sites.append(Site(address, tls, clock))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def crawler(tmp_path, site, clock, _warm):
    with closing(Crawler(tmp_path, site, clock, _warm[2])) as crawler:
        yield crawler
