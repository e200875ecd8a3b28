"""Savings that only a program with a process of its own may make."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Sequence


def tune_process(words: Sequence[str]) -> None:
    # NumPy, which PyArrow imports, would start a spinning thread for each core. Nothing here does linear algebra.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Python would search every module for cycles as it exits.
    atexit.register(gc.freeze)
    # To convert any Python value, PyArrow imports pandas if it can, which doubles the time of a short command.
    # Only Spark Connect's client needs it.
    if not any(word.lower().startswith("sc://") for word in words):
        sys.meta_path.insert(0, _NoPandas())


class _NoPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The tblprops command does without pandas.", name=name)
