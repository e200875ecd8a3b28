"""Functions that describe the session or a value's type, and functions that raise."""

from __future__ import annotations

from tblprops_dbapi.datatypes import BOOLEAN, INT, STRING, VOID
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.fragments import Sql, constant, fail, sql
from tblprops_dbapi.functions.registry import rewrite, scalar
from tblprops_dbapi.functions.signatures import ANY, always, as_name, as_upper_case, never
from tblprops_dbapi.plan.expressions import Call, Expression, Kind, literal
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.walks import walk

_SPARK_RELEASE = "4.3.0 98bc0212c94705434471627068f41e374ccab143"


@rewrite("typeof", takes=(ANY,))
def type_of(binder: Binder, value: Expression) -> Expression:
    """The name of the value's type.

    > SELECT typeof(1.50), typeof(1 / 2)
    decimal(3,2) | double
    """
    # An aggregate or a generator decides how many rows there are, even when its value is not used.
    decides_rows = any(isinstance(part, Call) and part.function.kind is not Kind.SCALAR for part in walk(value))
    return binder.call("typeof rows", value) if decides_rows else literal(str(value.type), STRING)


@scalar("typeof rows", internal=True, takes=(ANY,), returns=STRING, nullable=never, notation=as_name("typeof"))
def type_of_rows(value: Sql) -> Sql:
    return constant(str(value.type), STRING)


@rewrite("version")
def version(_: Binder) -> Expression:
    """The release and the revision of Spark whose SQL this is.

    > SELECT version() LIKE '4.%'
    true
    """
    return literal(_SPARK_RELEASE, STRING)


@rewrite("current_user", aliases=("user", "session_user"))
def current_user(binder: Binder) -> Expression:
    """The name of the user who runs the statement.

    > SELECT current_user() = session_user()
    true
    """
    return literal(binder.user, STRING)


@rewrite("current_schema", aliases=("current_database",), notation=as_name("current_schema"))
def current_schema(binder: Binder) -> Expression:
    """The schema that USE chose.

    > SELECT upper(current_schema())
    DEFAULT
    """
    return literal(binder.current_schema, STRING)


@rewrite("current_catalog")
def current_catalog(_: Binder) -> Expression:
    """The name of the catalog.

    > SELECT upper(current_catalog())
    SPARK_CATALOG
    """
    return literal("spark_catalog", STRING)


@rewrite("current_path")
def current_path(binder: Binder) -> Expression:
    """The places where an unqualified name is looked for, in order.

    > SELECT current_path() LIKE '%.default'
    true
    """
    return literal(f"system.builtin,system.session,spark_catalog.{binder.current_schema}", STRING)


@scalar("spark_partition_id", returns=INT, deterministic=False, notation=as_upper_case)
def partition_id() -> Sql:
    """The number of the row's partition. In process, all rows are in partition 0.

    > SELECT spark_partition_id() >= 0
    true
    """
    return Sql("0")


def _raised(call: Call, message: Sql) -> Sql:
    is_bare = call.settings.flag("spark.sql.legacy.raiseErrorWithoutErrorClass")
    return sql("CAST({failure} AS INTEGER)", failure=fail(None if is_bare else "USER_RAISED_EXCEPTION", message))


@scalar(
    "raise_error",
    takes=(STRING,),
    returns=VOID,
    nullable=always,
    notation=lambda _, texts: f"raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {texts[0]}))",
)
def raise_error(call: Call, message: Sql) -> Sql:
    """Fails the statement with this message.

    > SELECT raise_error('out of stock')
    error: USER_RAISED_EXCEPTION (P0001)
    """
    return _raised(call, message)


def _with_message(call: Call, _: Binder) -> Call:
    condition, *message = call.arguments
    return (
        call
        if message
        else call.with_arguments((condition, literal(f"'{column_text(condition)}' is not true!", STRING)))
    )


@scalar(
    "assert_true",
    takes=(BOOLEAN, STRING),
    optional=1,
    prepare=_with_message,
    returns=VOID,
    nullable=always,
    folds_late=True,
)
def assert_true(call: Call, condition: Sql, message: Sql) -> Sql:
    """NULL if the condition is true. Otherwise it fails the statement.

    > SELECT assert_true(2 > 3, 'two is too small')
    error: USER_RAISED_EXCEPTION (P0001)
    """
    return sql("CASE WHEN {condition} THEN NULL ELSE {raised} END", condition=condition, raised=_raised(call, message))
