import pytest

from recrawl.render import tab


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    """Most pages here are done at once, so the shared browser does not wait for more as long."""
    monkeypatch.setattr(tab, "_QUIET_MS", 150)
    return monkeypatch
