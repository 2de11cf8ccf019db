"""Threads share one reader, writers take turns with it, and only store/ knows the tables."""

import ast
import re
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import recrawl
from recrawl.model.records import Notice
from recrawl.store.folder import open_folder
from recrawl.store.history import scalar
from recrawl.store.reader import query, reading
from tests.store.test_folder import notebook

COUNT = "SELECT count(*) FROM notices"


@pytest.fixture
def folder(crawler, monkeypatch):
    """An open, empty folder. No scratch copy of its history can be made."""
    monkeypatch.setattr(tempfile, "tempdir", str(crawler.folder / "absent"))
    with open_folder(crawler.data) as folder:
        yield folder


def add_row(folder):
    with folder.state.transaction():
        folder.state.log(Notice("site", 0.0, "kind", "message"))


def test_overlapping_readers_each_see_their_own_moment_without_a_copy(folder, crawler):
    with reading(crawler.data) as first:
        add_row(folder)
        with reading(crawler.data) as second:
            add_row(folder)
            assert not folder.flush()
            assert query(crawler.data, COUNT).rows == [(2,)]
            assert (scalar(first, COUNT), scalar(second, COUNT)) == (0, 1)
    with notebook(crawler):  # which could not open a file that we still held
        pass
    assert folder.flush()


def test_a_writer_gets_its_turn_among_readers_that_never_all_leave(folder, crawler):
    done = threading.Event()

    def read():
        counts = []
        while not done.is_set():
            with reading(crawler.data) as connection:
                counts.append(scalar(connection, COUNT))
                done.wait(0.05)
        return counts

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(read) for _ in range(3)]
        try:
            for _ in range(4):
                done.wait(0.1)
                add_row(folder)
                assert folder.flush(patience_s=30)
        finally:
            done.set()
    assert all(each.result() == sorted(each.result()) != [] for each in readers)
    assert query(crawler.data, COUNT).rows == [(4,)]


def test_one_readers_settings_do_not_reach_the_next(crawler):
    with open_folder(crawler.data):
        settings = "SELECT current_setting('memory_limit'), current_setting('TimeZone')"
        usual = query(crawler.data, settings).rows
        with reading(crawler.data, frugal=True) as connection:
            assert scalar(connection, settings) == "512.0 MiB"
        with reading(crawler.data) as connection:
            connection.execute("SET TimeZone = 'Asia/Kathmandu'")
        assert query(crawler.data, settings).rows == usual


@pytest.mark.slow
def test_no_sql_outside_the_store_names_the_schema_log():
    root = Path(recrawl.__file__).parent
    naming = {
        file.relative_to(root).parts[0]
        for file in root.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant)
        and re.search(
            r"(?i)\b(FROM|JOIN|INTO|UPDATE|TABLE)\s+(history\.)?log\.|^\s*log\.\w", str(node.value)
        )
    }
    assert naming == {"store"}
