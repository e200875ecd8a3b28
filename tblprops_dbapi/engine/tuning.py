"""DuckDB's settings for small statements and for others. It has these only for a whole database."""

from __future__ import annotations

from threading import Lock

import duckdb

# Over few rows, waking a thread costs more than it saves, and so do these passes and the plans that they make.
# A file's footer would stay in the cache long after the file is gone, and small files come and go the most.
_FOR_SMALL = """
    SET GLOBAL threads = 1;
    SET GLOBAL disabled_optimizers =
        'late_materialization, compressed_materialization, common_subplan, join_filter_pushdown';
    SET GLOBAL parquet_metadata_cache = false
"""
_FOR_LARGE = "RESET GLOBAL threads; RESET GLOBAL disabled_optimizers; SET GLOBAL parquet_metadata_cache = true"


class Tuning:
    """A change takes as long as a small statement does, and longer with many cores."""

    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self._cursor = database.cursor()
        # The threads that read files run statements too.
        self._changing = Lock()
        self._is_for_small: bool | None = None
        self.suit(small=True)

    def suit(self, *, small: bool) -> None:
        with self._changing:
            if small is not self._is_for_small:
                # An interrupt may leave the change half made.
                self._is_for_small = None
                self._cursor.execute(_FOR_SMALL if small else _FOR_LARGE)
                self._is_for_small = small
