"""The text of docs/functions.md, from the functions' declarations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from textwrap import fill

from devtools.python_use import calling_python
from tblprops_dbapi.functions.reference import SYNTAX, listed_names, summary
from tblprops_dbapi.functions.registry import Function, declared_functions, examples, spark_function_names
from tblprops_dbapi.plan.expressions import Kind

_KINDS = {Kind.AGGREGATE: "Aggregates", Kind.WINDOW: "Window functions", Kind.GENERATOR: "Generators"}
# A scalar function's family, by its module or package. The first that fits is taken.
_FAMILIES = {
    "Regular expressions and LIKE": ("text.regexps", "text.like"),
    "Hashes and encryption": ("text.hashes", "text.digests", "text.aes"),
    "URLs": ("text.urls",),
    "Strings and binaries": ("text",),
    "JSON and CSV": ("formats",),
    "Dates, times and intervals": ("temporal",),
    "Arrays, maps and structs": ("nested",),
    "Conditions": ("predicates", "conditionals"),
    "Conversions": ("conversions", "decimal_patterns", "number_templates", "radix"),
    "Numbers": ("arithmetic", "number_operations", "mathematics", "rounding", "bitwise", "randomness"),
}
_OTHERS = "Other functions"
_INTRODUCTION = """\
# Functions

The built-in functions, each with an example that runs as a test. `SHOW FUNCTIONS` lists them and
`DESCRIBE FUNCTION EXTENDED name` describes one. `python -m devtools.generate` writes this page.

Most functions run as DuckDB's own operations, and some of those hand unusual values to Python, which is slower.
**Python** marks a function whose example calls Python. `python -m benchmarks functions --details` times each function,
and marks those that call Python for ordinary columns.

## Limits

- Regular expressions are in Java's dialect. One that is not constant, looks ahead or behind, or refers back to a group
  runs in Python. There, a match that takes over 10 seconds raises `OperationalError`, and other sessions run meanwhile.
- These raise `NotSupportedError` in a regular expression: `\\G`, `\\X`, `(?U)`, the rarer `\\p{...}` names,
  a look-behind with `*` or `+` or with both a group and a varying length, and a few look-behinds and empty matches
  beside a character past U+FFFF, which Java sees as two.
- A string always holds valid UTF-8, so casting other bytes to STRING raises an error. `make_valid_utf8` replaces them.
- A JSON or CSV option that is not implemented raises `NotSupportedError`, as does reading a map from a JSON object
  that repeats a key.
- `format_string` refuses `%a`, `%h` and `%t`, and nested or binary values. `sentences` takes only plain English prose.
- `percentile_approx`, `histogram_numeric` and `approx_top_k` give what Spark gives when the rows are in one partition.
  Over a window, `percentile_approx` needs an accuracy above twice the number of rows. `approx_top_k` refuses more
  distinct values than it is told to track.
- Spark leaves these open, and its choice may differ from ours: the order of `collect_set`, and which of several tied
  rows `min_by`, `max_by` and `mode` take.
- `array_sort` with a comparator compares each pair of elements, so it is slow on long arrays.
- `levenshtein` refuses a NULL threshold unless all its arguments are constants, since Spark has two answers for it.
- The AES functions need the `aes` extra.
"""


def family_of(function: Function) -> str:
    module = function.implementation.__module__.removeprefix("tblprops_dbapi.functions.")
    fitting = (family for family, modules in _FAMILIES.items() if {module, module.partition(".")[0]} & set(modules))
    return _KINDS.get(function.kind) or next(fitting, _OTHERS)


def _in_python(functions: Iterable[Function]) -> set[Function]:
    """The functions whose examples reach Python when they run."""
    answered = (
        (function, statement)
        for function in functions
        for statement, result in examples(function)
        if not result.startswith("error")
    )
    return calling_python(answered, ["SET spark.sql.timeType.enabled = true"])


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _code(lines: Iterable[str]) -> str:
    return "<br>".join(f"`` {line} ``" if "`" in line else f"`{line}`" for line in lines)


def _table(functions: Iterable[Function], in_python: set[Function]) -> Iterator[str]:
    yield _row("Function", "Meaning", "Example", "Result")
    yield _row(*["---"] * 4)
    for function in sorted(functions, key=lambda function: function.name):
        statement, result = next(examples(function))
        meaning = summary(function) + " **Python**" * (function in in_python)
        yield _row(_names((function.name, *function.aliases)), meaning, _code([statement]), _code(result.splitlines()))


def page() -> str:
    functions = set(declared_functions().values())
    in_python = _in_python(functions)
    sections = [_INTRODUCTION.rstrip()]
    for family in (*sorted((*_FAMILIES, *_KINDS.values())), _OTHERS):
        members = (function for function in functions if family_of(function) == family)
        sections += f"## {family}", "\n".join(_table(members, in_python))
    sections += "## Part of the syntax", f"Spark lists these as functions too: {_names(SYNTAX)}."
    refused = _names(sorted(spark_function_names() - listed_names()))
    sections += "## Not supported", "These functions of Spark raise `NotSupportedError`.", fill(refused, 120)
    return "\n\n".join(sections) + "\n"
