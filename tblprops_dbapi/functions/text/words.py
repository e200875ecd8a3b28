"""How words sound and differ, check digits, and sentences."""

from __future__ import annotations

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import BOOLEAN, DOUBLE, INT, STRING, ArrayType
from tblprops_dbapi.functions.fragments import NULL, Sql, apply, case, constant, fail, infix, let, sql
from tblprops_dbapi.functions.guards import computed_once, let_all
from tblprops_dbapi.functions.nested.operands import transformed
from tblprops_dbapi.functions.python_calls import python_function
from tblprops_dbapi.functions.registry import scalar
from tblprops_dbapi.functions.rows import is_present
from tblprops_dbapi.functions.signatures import always
from tblprops_dbapi.functions.text import ascii_kernels
from tblprops_dbapi.functions.text.arguments import TEXT, is_ascii
from tblprops_dbapi.functions.text.buffers import Values, as_strings, bytes_of, only_kept
from tblprops_dbapi.functions.text.matching import as_units
from tblprops_dbapi.plan.expressions import literal

# 0 parts two like sounds, as anything but a letter does, and 7 (H and W) does not.
_SOUNDS = dict(zip(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ", b"01230127022455012623017202", strict=True))
_SOUND_OF_BYTE = bytes(_SOUNDS.get(letter, ord("0")) for letter in bytes(range(256)).upper())
_SOUNDEX_LENGTH = 4
# Read as hexadecimal, digits take four bits each. Doubling one of 5 or more, which adding 3 carries, loses 9.
_LUHN_SUM = (
    "invoke(lambda kept, doubled: (kept + 2 * doubled - 9 * ((doubled + 3 * {ones}) >> 3 & {ones})) % 255,"
    " {packed} & 15 * {ones}, {packed} >> 4 & 15 * {ones})"
)
_SENTENCES = ArrayType(ArrayType(STRING, contains_null=False), contains_null=False)
_WORD = r"[A-Za-z]+(?:['.-][A-Za-z]+)*|[0-9]+(?:[.,][0-9]+)*"
# Java's rules for quotes, symbols and other scripts are long tables, so only plain prose is split here.
_PLAIN_PROSE = rf"(?:(?:{_WORD})[,;:!?.]?(?: +|$))*"
_STOP_BEFORE_NUMBER = r"\. +[0-9]"


@python_function(STRING, returns=STRING, columnar=True)
def _soundex(texts: Values) -> Values:
    import numpy
    import pyarrow.compute

    data, offsets = bytes_of(texts, padding=1)
    starts, ends = offsets[:-1], offsets[1:]
    initials = numpy.frombuffer(data, "u1")[starts] & ~numpy.uint8(ord("a") - ord("A"))
    sounds = numpy.frombuffer(data.translate(_SOUND_OF_BYTE), "u1")
    is_heard = sounds != ord("7")
    is_heard[starts] = True
    sounds, offsets = only_kept(sounds, offsets, is_heard)
    is_new = (sounds[1:] != sounds[:-1]) & (sounds[1:] != ord("0"))
    places = numpy.append(is_new.nonzero()[0] + 1, [len(sounds) - 1] * _SOUNDEX_LENGTH)
    firsts = places[:-_SOUNDEX_LENGTH].searchsorted(offsets[:-1], "right")
    chosen = places[firsts + numpy.arange(_SOUNDEX_LENGTH - 1)[:, None]]
    digits = numpy.where(chosen < offsets[1:], sounds[chosen], ord("0")).astype("u1")
    has_code = (initials >= ord("A")) & (initials <= ord("Z")) & (starts < ends)
    codes = numpy.vstack((initials * has_code, digits)).T.tobytes()
    return pyarrow.compute.if_else(has_code, as_strings(codes, numpy.arange(len(texts) + 1) * _SOUNDEX_LENGTH), texts)


@scalar("soundex", takes=(TEXT,), returns=STRING, strict=True)
def soundex(text: Sql) -> Sql:
    """The Soundex code of a name.

    > SELECT soundex('Marlowe')
    M640
    """
    return _soundex(text)


@python_function(STRING, STRING, returns=INT)
def _edit_distance(left: str, right: str) -> int:
    distances = list(range(len(right) + 1))
    for row, old in enumerate(left, 1):
        above, distances = distances, [row]
        for column, new in enumerate(right):
            distances.append(min(above[column] + (old != new), above[column + 1] + 1, distances[-1] + 1))
    return distances[-1]


@python_function(INT, returns=INT)
def _refuse_threshold(_: int) -> int:
    # Spark's generated code gives NULL, and its interpreter reads the threshold as 0.
    raise errors.not_supported("A NULL threshold in levenshtein")


@scalar("levenshtein", takes=(STRING, STRING, INT), optional=1, folds=(0, 1, 2), returns=INT)
def levenshtein(left: Sql, right: Sql, most: Sql | None = None) -> Sql:
    """The fewest edits that turn one string into another, or -1 if that is more than the third argument.

    > SELECT levenshtein('harbor', 'arbour'), levenshtein('harbor', 'arbour', 1)
    2 | -1
    """

    def measure(left: Sql, right: Sql) -> Sql:
        # DuckDB edits bytes.
        is_plain = sql("{left} AND {right}", left=is_ascii(left), right=is_ascii(right))
        in_duckdb = sql("CAST(levenshtein({left}, {right}) AS INTEGER)", left=left, right=right)
        return case([(is_plain, in_duckdb)], _edit_distance(left, right))

    edits = let_all((left, right), measure)
    if most is None:
        return edits
    is_constant = all(argument.literal is not None for argument in (left, right, most))

    def bounded(edits: Sql, most: Sql) -> Sql:
        within = sql("CASE WHEN {edits} > {most} THEN -1 ELSE {edits} END", edits=edits, most=most)
        return case(
            [(is_present(most), within)], NULL if is_constant or not most.nullable else _refuse_threshold(edits)
        )

    return let_all((edits, most), bounded)


@python_function(STRING, STRING, returns=DOUBLE)
def _jaro_winkler(left: str, right: str) -> float:
    if left == right:
        return 1.0
    left, right = as_units(left), as_units(right)
    shorter, longer = (right, left) if len(left) > len(right) else (left, right)
    reach = max(len(longer) // 2 - 1, 0)
    partners: dict[int, str] = {}
    for position, character in enumerate(shorter):
        end = position + reach + 1
        found = longer.find(character, max(position - reach, 0), end)
        while found in partners:
            found = longer.find(character, found + 1, end)
        if found >= 0:
            partners[found] = character
    if not (matches := len(partners)):
        return 0.0
    misplaced = sum(longer[found] != other for found, other in zip(sorted(partners), partners.values(), strict=True))
    jaro = (matches / len(left) + matches / len(right) + (matches - misplaced / 2) / matches) / 3
    prefix = max(
        size for size in range(min(len(shorter), ascii_kernels.JARO_PREFIX) + 1) if left[:size] == right[:size]
    )
    return jaro + 0.1 * prefix * (1 - jaro)


@scalar(
    "jaro_winkler_similarity", takes=(STRING, STRING), returns=DOUBLE, nullable=always, strict=True, folds_late=True
)
def jaro_winkler_similarity(left: Sql, right: Sql) -> Sql:
    """How alike two strings are, from 0 to 1.

    > SELECT round(jaro_winkler_similarity('harbor', 'harbour'), 3)
    0.971
    """

    def measure(*texts: Sql) -> Sql:
        template = "strlen({text}) BETWEEN 1 AND {longest} AND {plain}"
        fit = (sql(template, text=text, longest=ascii_kernels.LONGEST_COMPARED, plain=is_ascii(text)) for text in texts)
        return case([(infix("AND", fit), ascii_kernels.jaro_winkler(*texts))], _jaro_winkler(*texts))

    return let_all((left, right), measure)


@python_function(STRING, returns=BOOLEAN)
def _passes_luhn(digits: str) -> bool:
    if not digits.isdecimal():
        return False
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


@scalar("luhn_check", takes=(STRING,), returns=BOOLEAN, nullable=always, strict=True, folds_late=True)
def luhn_check(digits: Sql) -> Sql:
    """Whether a string of digits ends in its Luhn check digit.

    > SELECT luhn_check('18'), luhn_check('19')
    true | false
    """

    def check(digits: Sql) -> Sql:
        ones = sql("CAST({ones} AS UBIGINT)", ones=0x0101010101010101)
        packed = sql("TRY_CAST('0x' || {digits} AS UBIGINT)", digits=digits)
        total = computed_once(packed, lambda packed: sql(_LUHN_SUM, packed=packed, ones=ones))
        is_short = apply("regexp_full_match", digits, "[0-9]{1,16}")
        cannot_be = apply("regexp_matches", digits, r"[\x00-/:-\x7f]")
        return case([(is_short, sql("{total} % 10 = 0", total=total)), (cannot_be, Sql("false"))], _passes_luhn(digits))

    return let(digits, check)


@scalar(
    "sentences",
    takes=(STRING, STRING, STRING),
    defaults=(literal("", STRING),) * 2,
    returns=_SENTENCES,
    nullable=always,
)
def sentences(text: Sql, *_: Sql) -> Sql:
    """The words of each sentence in plain English prose. A language and a country may follow.

    > SELECT sentences('Tide is in. Cast off!')
    [[Tide, is, in], [Cast, off]]
    """
    refusal = "sentences over text with more than English words, numbers and simple punctuation is not supported."

    def split(text: Sql) -> Sql:
        is_odd = sql(
            "NOT regexp_full_match({text}, {plain}) OR regexp_matches({text}, {unclear})",
            text=text,
            plain=_PLAIN_PROSE,
            unclear=_STOP_BEFORE_NUMBER,
        )
        # A full stop ends a sentence only before a capital or a second space.
        marked = apply("regexp_replace", apply("rtrim", text, ",;:!?. "), r"\. (?: +|([A-Z]))", r"! \1", "g")
        words = transformed(
            apply("string_split_regex", marked, "[!?] +"), lambda one: apply("string_split_regex", one, "[,;:.]? +")
        )
        is_empty = sql("{text} = ''", text=text)
        return case([(is_odd, fail("UNSUPPORTED_FEATURE", refusal)), (is_empty, constant((), _SENTENCES))], words)

    return let(text, split)
