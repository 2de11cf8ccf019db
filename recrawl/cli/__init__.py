"""Thin commands over the library."""

import sys

from recrawl.errors import unsupported_system

if refusal := unsupported_system():  # before any command imports what only POSIX has
    sys.exit(f"recrawl: {refusal}")
