"""The `recrawl` command: exit 0 when it worked, 1 when it failed, 2 for bad usage."""

import errno
import io
import os
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from keyword import iskeyword
from typing import Any

import typer
from typer.core import TyperCommand

from recrawl._version import __version__
from recrawl.cli.common import warn
from recrawl.cli.progress import showing_steps
from recrawl.config.paths import is_schedule_name
from recrawl.errors import RecrawlError, UsageError
from recrawl.workers.process import ONE_THREAD, collect_garbage_seldom

# Each is the function of that name in the module of that name, in the order of --help.
COMMANDS = (
    *("run", "serve", "daemon", "init", "import", "status", "digest", "sql", "history", "diff"),
    *("show", "search", "events", "explain", "simulate", "export", "verify", "prune", "demo"),
)


class _Command(TyperCommand):
    """A command that points to --data when a schedule or a folder is given without it.

    `run` and `serve` take their schedule bare, so people try the same with the others.
    """

    allow_extra_args = True

    def invoke(self, ctx: Any) -> Any:
        if ctx.args:
            typed = [ctx.params.get("query"), ctx.params.get("url"), *ctx.args]
            if "data" in ctx.params and (place := next(filter(_holds_data, typed), None)):
                ctx.fail(f"Too many arguments: write --data {shlex.quote(place)}")
            ctx.fail(f"Too many arguments ({shlex.join(ctx.args)})")
        return super().invoke(ctx)


def _holds_data(word: object) -> bool:
    # Path.is_dir raises for a query that is too long to be a name.
    return isinstance(word, str) and (is_schedule_name(word) or os.path.isdir(word))  # noqa: PTH112


app = typer.Typer(
    epilog="To begin: `recrawl demo`, or `recrawl init URL` for a site of your own.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for name in COMMANDS:
    function = f"{name}_" if iskeyword(name) else name
    app.command(name, cls=_Command)(getattr(import_module(f"recrawl.cli.{function}"), function))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"recrawl {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Revisit web pages as often as they change, and keep every real version in DuckDB."""


@contextmanager
def _tidying_up_on_signals() -> Iterator[None]:
    """Have SIGTERM and SIGHUP unwind the command, which removes its drafts, before they end it."""
    received = []

    def unwind(number: int, _frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        raise SystemExit(1)

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:  # nohup ignores one
            signal.signal(number, unwind)
    try:
        yield
    finally:
        for each in received:
            signal.raise_signal(each)


def main() -> None:
    os.environ.update(ONE_THREAD | os.environ)
    collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # cron's locale may be ASCII
    try:
        try:
            with _tidying_up_on_signals(), showing_steps():
                app(prog_name="recrawl")
        except SystemExit:
            with suppress(BrokenPipeError):
                sys.stdout.flush()  # while a full disk can still be told of
            raise
    except RecrawlError as error:
        warn(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            warn(f"cannot write the output: {error.strerror}. Make room, or send it elsewhere")
            os._exit(1)  # an orderly exit would try to write the rest
        if error.filename is None:
            raise
        # Even to ask whether a path exists fails inside a folder that may not be entered.
        warn(f"cannot use {error.filename}: {error.strerror}. Check the path and its permissions")
        sys.exit(1)
