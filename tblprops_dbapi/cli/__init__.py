"""The `tblprops` command.

A subcommand is a line in `COMMANDS` and a module of that name in `commands/`, with `add_arguments(parser)` and
`run(arguments)`, which returns the exit status. Only the module of the subcommand in use is imported.
"""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from tblprops_dbapi import errors
from tblprops_dbapi.cli.console import FAILED, report
from tblprops_dbapi.cli.process import tune_process

COMMANDS = {
    "sql": "Run statements, or open a shell.",
    "show": "Print a table's properties, or one of them.",
    "plan": "Show what would make the properties follow a file of rules.",
    "apply": "Make the properties follow a file of rules.",
    "export": "Print today's properties as a file of rules.",
    "diff": "Compare the properties of two targets.",
    "mirror": "Copy a cluster's definitions and properties, without data, into a catalog file.",
    "check": "Verify a catalog against its files.",
    "backup": "Make a consistent copy of a catalog, even while it is in use.",
    "serve": "Serve a catalog to JDBC clients, as Spark's Thrift server does.",
    "passwd": "Set a user's password for `serve`.",
}
# What a shell reports for a program ended by SIGINT or SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from tblprops_dbapi.redaction import without_bare_secrets

        report(f"{self.format_usage()}error: {without_bare_secrets(message)}")
        sys.exit(FAILED)


def main(words: Sequence[str] | None = None) -> int:
    if words is None:
        tune_process(words := sys.argv[1:])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        status = _run(words)
        sys.stdout.flush()
    except BrokenPipeError:
        status = _PIPE_CLOSED
    except KeyboardInterrupt as interrupt:
        for note in getattr(interrupt, "__notes__", ()):
            report(note)
        status = _INTERRUPTED
    except (errors.Error, OSError) as error:
        report(f"error: {error}")
        status = FAILED
    _drop_unwritable_output()
    return status


def _run(words: Sequence[str]) -> int:
    parser = _Parser(prog="tblprops", description="Spark SQL, and table properties across a warehouse.")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in words[:1]:
            command = import_module(f"{__name__}.commands.{name}")
            command.add_arguments(subparser)
            return int(command.run(subparser.parse_intermixed_args(words[1:])))
    parser.parse_args(words[:1])
    return FAILED


def _drop_unwritable_output() -> None:
    """Python flushes once more as it exits, and would print a traceback if that failed."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
