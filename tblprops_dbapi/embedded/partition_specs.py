"""What a `PARTITION (...)` clause means for a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tblprops_dbapi import datatypes as types
from tblprops_dbapi import errors
from tblprops_dbapi.catalog.files import Partition, TableData
from tblprops_dbapi.catalog.model import Table, TableColumn
from tblprops_dbapi.partition_names import DEFAULT_PARTITION, Values, partition_name
from tblprops_dbapi.quoting import quote_qualified
from tblprops_dbapi.sql.ast.expressions import Literal, TypedLiteral

if TYPE_CHECKING:
    from tblprops_dbapi.embedded.session import Session
    from tblprops_dbapi.sql.ast.writes import PartitionSpec


def data_of(session: Session, table: Table) -> TableData:
    return TableData(session.catalog.rows, table.id)


def name_of(table: Table, values: Values) -> str:
    return partition_name((column.name for column in table.partition_columns), values)


def label(table: Table) -> str:
    return quote_qualified(table.qualified_name)


def resolve_spec(session: Session, table: Table, spec: PartitionSpec) -> dict[int, str | None]:
    """The text of each value that is given, by the position of its column among the partition columns."""
    columns = table.partition_columns
    positions = {column.name.lower(): position for position, column in enumerate(columns)}
    texts = {}
    for name, value in spec:
        if (position := positions.get(name.lower())) is None:
            message = f"{label(table)} has no partition column `{name}`.{errors.suggestion(name, positions)}"
            raise errors.spark_error("PARTITIONS_NOT_FOUND", message)
        if value is not None:
            texts[position] = _value_text(session, value, columns[position])
    return texts


def _value_text(session: Session, value: Literal | TypedLiteral, column: TableColumn) -> str | None:
    """Spark reads the constant's text as the column's type and prints that, so `'07'` and `7` are one INT partition."""
    if isinstance(value, Literal):
        if value.value is None or value.value == DEFAULT_PARTITION:
            return None
        if value.value == "":
            raise errors.spark_error("INVALID_PARTITION_SPEC", f"The partition value of `{column.name}` is empty.")
        is_plain = value.type is types.STRING or types.is_integral(value.type)
        if is_plain and column.type in (value.type, types.STRING):
            return str(value.value)
    from tblprops_dbapi.analyzer.assignment import assign, cast_mode
    from tblprops_dbapi.embedded.planning import new_analyzer

    analyzer = new_analyzer(session)
    binder = analyzer.binder
    text = binder.cast(analyzer.constant(value), types.STRING)
    typed = assign(binder, binder.cast(text, types.without_lengths(column.type), cast_mode(session.settings)), column)
    printed: str | None = session.engine.evaluate(binder.cast(typed, types.STRING))
    return printed


def leading_values(texts: dict[int, str | None]) -> Values:
    """The values of the first columns, up to one that has none."""
    count = next(position for position in range(len(texts) + 1) if position not in texts)
    return tuple(texts[position] for position in range(count))


def matching_partitions(session: Session, table: Table, texts: dict[int, str | None]) -> list[Partition]:
    leading = leading_values(texts)
    partitions = data_of(session, table).partitions(name_of(table, leading))
    if len(leading) == len(texts):
        return partitions
    return [partition for partition in partitions if texts.items() <= set(enumerate(partition.values))]


def whole_name(session: Session, table: Table, spec: PartitionSpec) -> str:
    """The name of the one partition that the clause means, whether or not it exists."""
    require_partitioned(table)
    texts = resolve_spec(session, table, spec)
    if len(texts) < table.partition_count:
        raise incomplete_spec(table)
    return name_of(table, leading_values(texts))


def require_partition(session: Session, table: Table, spec: PartitionSpec) -> Partition:
    name = whole_name(session, table, spec)
    if (partition := data_of(session, table).find_partition(name)) is None:
        raise partition_not_found(table, dict(enumerate(Partition(name).values)))
    return partition


def require_partitioned(table: Table, condition: str | None = None) -> None:
    if not table.partition_count:
        raise errors.spark_error(condition, f"{label(table)} is not partitioned.")


def incomplete_spec(table: Table) -> errors.DatabaseError:
    names = ", ".join(f"`{column.name}`" for column in table.partition_columns)
    return errors.spark_error(None, f"PARTITION must name every partition column of {label(table)}: {names}.")


def partition_not_found(table: Table, texts: dict[int, str | None]) -> errors.DatabaseError:
    name = partition_name((table.partition_columns[position].name for position in texts), tuple(texts.values()))
    return errors.spark_error("PARTITIONS_NOT_FOUND", f"{label(table)} has no partition {name}.")
