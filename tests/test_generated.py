from pathlib import Path

import pytest

from devtools.generate import GENERATED
from tblprops_dbapi.sql.parser import openings


def words(text):
    # sqlite-utils 3 quotes names with brackets, and lays a table out differently.
    return text.translate(str.maketrans("[]", '""')).split()


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.name)
def test_a_generated_file_is_current(path):
    assert words(path.read_text(encoding="utf-8")) == words(GENERATED[path]()), "Run: python -m devtools.generate"


def test_no_two_rules_have_one_opening():
    opened = [line.rpartition("\t")[0] for line in Path(openings.INDEX).read_text(encoding="ascii").splitlines()]
    assert len(opened) == len(set(opened))
