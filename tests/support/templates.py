"""Data folders that are built once in each test process, and copied for each test."""

import shutil
from copy import deepcopy
from functools import cache, wraps
from pathlib import Path
from tempfile import TemporaryDirectory

from recrawl.store.folder import open_folder


def built_once(build):
    """For `build(data, ...)`, which fills a new folder and returns None or a holder of `.data`."""

    @cache
    def template(*arguments):
        folder = TemporaryDirectory()  # removed at exit
        return folder, build(Path(folder.name), *arguments)

    @wraps(build)
    def copy(data, *arguments):
        folder, built = template(*arguments)
        shutil.copytree(folder.name, data, dirs_exist_ok=True)
        if built := deepcopy(built):
            built.data = data
        return built

    return copy


@built_once
def empty_folder(data):
    with open_folder(data):
        pass
