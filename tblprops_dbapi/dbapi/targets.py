"""Opening a target for a tool, which must not make a catalog out of a mistyped path."""

from __future__ import annotations

import os


def is_read_only(target: str | os.PathLike[str], *, writes: bool) -> bool:
    """How to open a target that must exist already: opened read-only, a missing file is an error and not created."""
    return "://" not in os.fspath(target) and not (writes and os.path.exists(os.path.expanduser(target)))
