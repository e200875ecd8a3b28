"""tblprops show TARGET TABLE [KEY]"""

from __future__ import annotations

import argparse

from tblprops_dbapi import errors
from tblprops_dbapi.cli.console import FOUND_DIFFERENCES, SUCCEEDED, inert, report
from tblprops_dbapi.cli.output import add_format, write_pages
from tblprops_dbapi.cli.targets import add_target, opener
from tblprops_dbapi.cli.texts import Column
from tblprops_dbapi.datatypes import STRING


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument("table", metavar="TABLE", help="a table or view, named as in SQL")
    parser.add_argument("key", metavar="KEY", nargs="?", help="print only this key's value; exit 1 if it is not set")
    add_format(parser)


def run(arguments: argparse.Namespace) -> int:
    with opener(arguments.target, arguments)() as connection:
        properties = connection.table_properties(arguments.table)
    if (key := arguments.key) is not None and key not in properties:
        report(f"{arguments.table} has no property `{key}`.{errors.suggestion(key, properties)}")
        return FOUND_DIFFERENCES
    if key is not None and arguments.format is None:
        print(inert(properties[key], keep="\t\n"))
    else:
        keys = list(properties) if key is None else [key]
        page = [Column(STRING, keys), Column(STRING, [properties[each] for each in keys])]
        write_pages(arguments.format, ("key", "value"), [page] if keys else [])
    return SUCCEEDED
