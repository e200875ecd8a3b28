"""tblprops sql TARGET [-e SQL | -f FILE]"""

from __future__ import annotations

import argparse
import sys

from tblprops_dbapi.cli.console import SUCCEEDED
from tblprops_dbapi.cli.output import add_format
from tblprops_dbapi.cli.scripts import run_script, split_script
from tblprops_dbapi.cli.targets import add_target, open_target
from tblprops_dbapi.dbapi.targets import is_read_only
from tblprops_dbapi.settings import Settings
from tblprops_dbapi.text_files import decode_text, read_text

_STANDARD_INPUT = "standard input"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("-e", "--execute", action="append", metavar="SQL", help="statements to run; may repeat")
    source.add_argument("-f", "--file", help="a file of statements, or - for standard input")
    parser.add_argument("--read-only", action="store_true", help="refuse to change a catalog file")
    add_format(parser)


def run(arguments: argparse.Namespace) -> int:
    script, name = _script(arguments)
    statements = None if script is None else split_script(script, name)
    # Only a script that makes something has a use for a new catalog. For any other, the path is mistyped.
    creates = statements is None or any(text[:6].upper() == "CREATE" for _, text in statements)
    read_only = arguments.read_only or (not creates and is_read_only(arguments.target, writes=True))
    with open_target(arguments.target, arguments, read_only=read_only) as connection:
        if statements is None:
            from tblprops_dbapi.cli.shell import run_shell

            run_shell(connection, arguments.format, Settings(dict(arguments.conf)))
        else:
            run_script(connection.cursor(), statements, name, arguments.format)
    return SUCCEEDED


def _script(arguments: argparse.Namespace) -> tuple[str | None, str | None]:
    """The statements and the name of their file. There are none for the shell."""
    if arguments.execute is not None:
        return "\n;".join(arguments.execute), None
    if arguments.file not in (None, "-"):
        return read_text(arguments.file), arguments.file
    if arguments.file is None and sys.stdin.isatty():
        return None, None
    return decode_text(sys.stdin.buffer.read(), _STANDARD_INPUT), _STANDARD_INPUT
