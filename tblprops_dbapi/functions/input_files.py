"""The file that a row was read from."""

from __future__ import annotations

from tblprops_dbapi.datatypes import STRING
from tblprops_dbapi.functions.fragments import Sql, constant
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.signatures import never


@scalar(
    "input_file_name",
    takes_file=True,
    returns=STRING,
    nullable=never,
    deterministic=False,
    notation=lambda *_: "input_file_name()",
)
def input_file_name(uri: Sql | None = None) -> Sql:
    """The URI of the row's file, or an empty string if it came from none.

    > SELECT input_file_name() FROM range(1)
    ''
    """
    return uri or constant("", STRING)
