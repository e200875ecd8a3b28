"""What every format of the user's own files provides, and the options that it is given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pyarrow

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import Field
from tblprops_dbapi.engine.failures import carried_across
from tblprops_dbapi.functions.fragments import Sql
from tblprops_dbapi.settings import Settings

if TYPE_CHECKING:
    from tblprops_dbapi.engine.engine import Engine
    from tblprops_dbapi.engine.lowering import Lowering

_CLASSES = {
    "parquet": "parquet.Parquet", "orc": "orc.Orc", "csv": "csv.Csv", "json": "json.Json", "text": "text.Text",
    "hive": "hive_text.HiveText",
}  # fmt: skip
_FEW_ROWS = 1000


class DataFile(NamedTuple):
    """`keys` has the text of each partition column that the file's path gives."""

    path: str
    size: int
    modified: int
    keys: tuple[str | None, ...] = ()


class FileOptions:
    """Options by name in any letter case. Each is taken by the code that honours it, and the rest are refused."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._left = {key.lower(): (key, value) for key, value in given.items()}

    def take(self, *names: str) -> str | None:
        """The value under the first of these names that has one."""
        found = [self._left.pop(name.lower())[1] for name in names if name.lower() in self._left]
        return found[0] if found else None

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.take(name)
        if value is not None and value.lower() not in ("true", "false"):
            raise errors.spark_error(None, f"The option `{name}` is true or false.")
        return default if value is None else value.lower() == "true"

    def choice(self, choices: Mapping[str, str], default: str, *names: str) -> str:
        value = (self.take(*names) or default).lower()
        if value not in choices:
            raise errors.not_supported(f"The {names[0]} `{value}` (there are {', '.join(choices)})")
        return choices[value]

    def rest(self) -> dict[str, str]:
        left, self._left = self._left, {}
        return dict(left.values())

    def refuse_rest(self, format_name: str) -> None:
        for key in self.rest():
            raise errors.not_supported(f"The option `{key}` for {format_name} files")


@dataclass(frozen=True)
class Request:
    """A scan of files whose columns are `fields`, of which only those at the `wanted` positions are needed."""

    files: Sequence[DataFile]
    fields: Sequence[Field]
    wanted: Sequence[int]
    lowering: Lowering
    engine: Engine
    messages: list[errors.Warning]


class Rows(NamedTuple):
    """`source` follows FROM, and has a column `file_index` into `files`. A column that they lack has no value."""

    files: Sequence[DataFile]
    source: str
    values: Mapping[int, Sql]


# Writes a new file, given its path and its rows.
FileWriter: TypeAlias = Callable[[str, Iterable[pyarrow.RecordBatch]], None]


class FileFormat:
    """`extension` ends the names of the files that it writes.

    Where encoding is the slow part, rows go to several files at once, each with about `file_bytes` of them.
    """

    extension = ""
    file_bytes: int | None = None
    tells_missing_columns = False

    def __init__(self, options: FileOptions, settings: Settings) -> None:
        self.settings = settings

    def infer(self, files: Sequence[DataFile], engine: Engine) -> Sequence[Field] | None:
        """The files' columns, or None if there is nothing to tell them by."""
        return None

    def read(self, request: Request) -> Iterator[Rows]:
        raise NotImplementedError

    def encode(self, fields: Sequence[Field], values: Sequence[Sql]) -> Sequence[Sql]:
        """The columns that its writer takes, computed from a row's."""
        return values

    def writer(self, fields: Sequence[Field], engine: Engine) -> FileWriter:
        raise NotImplementedError


def open_format(name: str, options: FileOptions, settings: Settings) -> FileFormat:
    if name not in _CLASSES:
        raise errors.not_supported(f"The file format `{name}`")
    module, class_name = _CLASSES[name].split(".")
    file_format: FileFormat = getattr(import_module(f"{__package__}.{module}"), class_name)(options, settings)
    options.refuse_rest(name)
    return file_format


class ArrowStream:
    """Batches for DuckDB to scan, made anew each time that it asks."""

    def __init__(self, schema: pyarrow.Schema, batches: Callable[[], Iterator[pyarrow.RecordBatch]]) -> None:
        self.schema = schema
        self._batches = batches

    def source(self, lowering: Lowering, rows: int) -> str:
        """What follows FROM. About how many `rows` there are decides the order of joins."""
        # DuckDB takes any stream for one row long. It adds the size of this range, not knowing that the limit is 0.
        padding = f"SELECT {', '.join(['NULL'] * len(self.schema))} FROM range({rows}) LIMIT (SELECT 0)"
        name = lowering.register(self)
        return f"(FROM {name} UNION ALL ({padding}))" if rows > _FEW_ROWS else name

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pyarrow.RecordBatchReader.from_batches(self.schema, self._relayed()).__arrow_c_stream__()

    def _relayed(self) -> Iterator[pyarrow.RecordBatch]:
        with carried_across():
            yield from self._batches()


def with_file_index(batch: pyarrow.RecordBatch, index: int, schema: pyarrow.Schema) -> pyarrow.RecordBatch:
    indices = pyarrow.repeat(pyarrow.scalar(index, pyarrow.int32()), len(batch))
    return pyarrow.RecordBatch.from_arrays([*batch.columns, indices], schema=schema)


@contextmanager
def naming(path: str, format_name: str) -> Iterator[None]:
    """Gives a library's complaint about a file the file's path."""
    try:
        yield
    except FileNotFoundError:
        raise errors.unreadable_file(path, "it is missing", "FILE_NOT_EXIST") from None
    except UnicodeError as error:
        reason = f"it is not {getattr(error, 'encoding', 'such')} text. Set the option `encoding`"
        raise errors.unreadable_file(path, reason) from None
    except (OSError, EOFError, pyarrow.ArrowException) as error:
        raise errors.unreadable_file(path, f"reading it as {format_name} failed ({error})") from None
