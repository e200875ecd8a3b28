"""Writes the files that are derived from declarations in the source: `python -m devtools.generate`."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from devtools import function_reference
from tblprops_dbapi.catalog import migrations
from tblprops_dbapi.sql import parser
from tblprops_dbapi.sql.parser import openings


def _index_of_openings() -> str:
    for module in pkgutil.iter_modules(parser.__path__, f"{parser.__name__}."):
        import_module(module.name)
    return "".join(sorted(openings.index_lines()))


# The index comes first, because the reference runs statements.
GENERATED: dict[Path, Callable[[], str]] = {
    Path(openings.INDEX): _index_of_openings,
    Path(migrations.__file__).with_name("schema.sql"): migrations.schema_script,
    Path(__file__).parents[1] / "docs" / "functions.md": function_reference.page,
}

if __name__ == "__main__":
    for path, write in GENERATED.items():
        path.write_text(write(), encoding="utf-8", newline="\n")
