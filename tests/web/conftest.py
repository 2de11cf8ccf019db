import shutil

import pytest

from tests.support.browser import chromium
from tests.support.serving import serving
from tests.web import newsroom


@pytest.fixture(scope="session")
def _newsroom(tmp_path_factory, _warm):
    newsroom.build(folder := tmp_path_factory.mktemp("newsroom"), _warm[2], _warm[0])
    return folder


@pytest.fixture
def schedule(_newsroom, tmp_path):
    """The schedule file of a copy of the newsroom."""
    return shutil.copytree(_newsroom, tmp_path / "newsroom") / "schedule.toml"


@pytest.fixture
def visitor(schedule):
    with serving(schedule) as visitor:
        yield visitor


@pytest.fixture(scope="module")
def reader(_newsroom, tmp_path_factory):
    """A visitor of a server that the tests of a module share, and so must leave as it is."""
    copy = shutil.copytree(_newsroom, tmp_path_factory.mktemp("shared") / "newsroom")
    with serving(copy / "schedule.toml") as visitor:
        yield visitor


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
