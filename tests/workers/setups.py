"""Setups for workers, in a module that a worker can import."""

import operator
import os


def calling_after_a_note(folder):
    (folder / str(os.getpid())).touch()
    return operator.call
