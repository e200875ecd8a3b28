"""What the lowering hands to DuckDB, and how much work it can be."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow

FEW_ROWS = 5000


@dataclass(frozen=True, slots=True)
class Statement:
    """A SELECT with columns c0, c1 and so on, and the Arrow tables that it reads by name."""

    sql: str
    tables: Mapping[str, pyarrow.Table] = field(default_factory=dict)
    input_rows: float = math.inf
    joins: int = 0

    @property
    def is_small(self) -> bool:
        """Whether it reads so few rows that setting up an Arrow stream or a thread would cost more than it saves."""
        return self.input_rows <= FEW_ROWS

    @property
    def is_brief(self) -> bool:
        """Whether it ends soon even if its joins keep every combination of rows."""
        return self.is_small and self.input_rows ** (1 + min(self.joins, 30)) <= FEW_ROWS**2
