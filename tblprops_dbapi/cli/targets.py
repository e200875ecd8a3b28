"""The TARGET argument: a catalog file or a cluster's URL."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable

from tblprops_dbapi import Connection, connect
from tblprops_dbapi.dbapi.targets import is_read_only

PASSWORD_VARIABLE = "TBLPROPS_PASSWORD"


def add_target(parser: argparse.ArgumentParser, *names: str) -> None:
    """Add an argument for each name, or `target`, and the options for connecting."""
    for name in names or ("target",):
        parser.add_argument(name, metavar=name.upper(), help="a catalog file, or a thrift:// or sc:// URL")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="how long to wait for a lock or a server")
    add_conf(parser)


def add_conf(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--conf", action="append", default=[], type=_setting, metavar="KEY=VALUE", help="a Spark setting; may repeat"
    )


def add_patterns(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tables", action="append", metavar="PATTERN", help="only these, as in 'sales.*'; may repeat")


def opener(target: str, arguments: argparse.Namespace, *, writes: bool = False) -> Callable[[], Connection]:
    """What opens a target that exists already."""
    return lambda: open_target(target, arguments, read_only=is_read_only(target, writes=writes))


def open_target(target: str, arguments: argparse.Namespace, *, read_only: bool) -> Connection:
    return connect(_with_password(target), conf=dict(arguments.conf), timeout=arguments.timeout, read_only=read_only)


def _with_password(url: str) -> str:
    """A Thrift URL that names a user and no password takes the password from the environment."""
    scheme, _, rest = url.partition("://")
    user, at, address = rest.rpartition("@")
    password = os.environ.get(PASSWORD_VARIABLE)
    if not (password and scheme.lower() == "thrift" and at) or ":" in user:
        return url
    from urllib.parse import quote

    return f"{scheme}://{user}:{quote(os.fsencode(password), safe='')}@{address}"


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError("a setting is written KEY=VALUE")
    return key, value
