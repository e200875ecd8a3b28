"""Functions that apply a lambda to the members of arrays and maps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from tblprops_dbapi import errors
from tblprops_dbapi.datatypes import (
    BIGINT,
    BOOLEAN,
    INT,
    VOID,
    ArrayType,
    DataType,
    Field,
    MapType,
    StructType,
    as_nullable,
)
from tblprops_dbapi.functions import coercion
from tblprops_dbapi.functions.binder import Binder, unexpected_input
from tblprops_dbapi.functions.fragments import (
    Sql,
    SqlFunction,
    apply,
    case,
    fail,
    infix,
    lambda_,
    let,
    sql,
    struct_field,
)
from tblprops_dbapi.functions.guards import let_all
from tblprops_dbapi.functions.nested.arrays import has_orderable_elements, sorted_array, zipped
from tblprops_dbapi.functions.nested.maps import build_map, checked_map_type, key_of, value_of, with_key_type
from tblprops_dbapi.functions.nested.operands import (
    TYPED_ARRAY,
    TYPED_MAP,
    array_type,
    captured,
    filtered,
    map_type,
    transformed,
)
from tblprops_dbapi.functions.nested.sets import first_occurrences
from tblprops_dbapi.functions.ordering import require_orderable
from tblprops_dbapi.functions.registry import Declaration, scalar
from tblprops_dbapi.functions.rows import is_present
from tblprops_dbapi.functions.signatures import ANY, LAMBDA, Notation, always, as_called, first_argument_type
from tblprops_dbapi.plan.expressions import Call, Expression, Lambda

Parameters: TypeAlias = list[tuple[DataType, bool]]
_PARAMETER = "namedlambdavariable()"
_IDENTITY = f"lambdafunction({_PARAMETER}, {_PARAMETER})"
_NATURAL_ORDER = (
    "lambdafunction((IF(((_ IS NULL) AND (_ IS NULL)), 0, (IF((_ IS NULL), 1, (IF((_ IS NULL), -1,"
    " (IF((_ < _), -1, (IF((_ > _), 1, 0)))))))))), _, _)"
).replace("_", _PARAMETER)


def _element(arguments: Sequence[Expression], *_: object) -> Parameters:
    given = array_type(arguments[0])
    return [(given.element, given.contains_null)]


def _element_and_index(arguments: Sequence[Expression], arity: int, _: Binder) -> Parameters:
    return _element(arguments) + [(INT, False)] * (arity == 2)


def _key_and_value(arguments: Sequence[Expression], *_: object) -> Parameters:
    given = map_type(arguments[0])
    return [(given.key, False), (given.value, given.contains_null)]


def _if_a_collection_is(call: Call) -> bool:
    return any(argument.nullable for argument in call.arguments if not isinstance(argument, Lambda))


def _showing_default(text: str, count: int) -> Notation:
    """Spark's column name spells out the last lambda where the call left it out."""
    return lambda call, arguments: as_called(call, [*arguments, text][:count])


def _giving(call: Call, position: int, result: DataType, binder: Binder) -> Call:
    """The call, given that the lambda at this position returns this type or an untyped NULL."""
    function = call.arguments[position]
    assert isinstance(function, Lambda)
    if function.type is VOID:
        function = replace(function, type=result, child=binder.cast(function.child, result))
    elif not coercion.same_structure(function.type, result):
        raise unexpected_input(call.name, position, f"a lambda that gives {result}", function.type)
    return call.with_arguments((*call.arguments[:position], function, *call.arguments[position + 1 :]))


def _with_predicate(call: Call, binder: Binder) -> Call:
    return _giving(call, 1, BOOLEAN, binder)


def _array_of_results(call: Call) -> ArrayType:
    return ArrayType(call.arguments[-1].type, call.arguments[-1].nullable)


def _over_elements(function: SqlFunction) -> Sql:
    if function.arity == 1:
        return lambda_(function)
    return lambda_(lambda item, place: function(item, sql("CAST({place} - 1 AS INTEGER)", place=place)), VOID, BIGINT)


_ELEMENTWISE: dict[str, Any] = {
    "takes": (TYPED_ARRAY, LAMBDA),
    "lambda_parameters": _element_and_index,
    "nullable": _if_a_collection_is,
}


@scalar("transform", returns=_array_of_results, **_ELEMENTWISE, folds_late=True)
def transform(array: Sql, change: SqlFunction) -> Sql:
    """An array of what the lambda gives for each element. A second parameter gets the index, from 0.

    > SELECT transform(array(40, 90), (x, i) -> x + i)
    [40, 91]
    """
    return apply("list_transform", array, _over_elements(change))


@scalar("filter", prepare=_with_predicate, returns=first_argument_type, **_ELEMENTWISE, folds_late=True)
def filter_array(array: Sql, keep: SqlFunction) -> Sql:
    """The elements for which the lambda is true. A second parameter gets the index, from 0.

    > SELECT filter(array(4, NULL, 9), x -> x > 5)
    [9]
    """
    return apply("list_filter", array, _over_elements(keep))


_QUANTIFIER: Declaration = {
    "takes": (TYPED_ARRAY, LAMBDA),
    "lambda_parameters": _element,
    "prepare": _with_predicate,
    "returns": BOOLEAN,
    "folds_late": True,
}


def _quantified(array: Sql, test: Callable[[Sql], Sql], template: str, start: str) -> Sql:
    """Stops at the first element that settles the answer, since the test may raise for a later one."""
    step = lambda_(lambda answer, item: sql(template, answer=answer, test=test(item)), BOOLEAN, VOID)
    return apply("list_reduce", array, step, Sql(start))


@scalar("exists", **_QUANTIFIER)
def exists(call: Call, array: Sql, test: SqlFunction) -> Sql:
    """Whether the lambda is true for some element. If it is not, but is NULL for one, the answer is NULL.

    > SELECT exists(array(4, 9), x -> x > 5), exists(array(4, NULL), x -> x > 5)
    true | NULL
    """
    template = "CASE WHEN {answer} THEN true ELSE {answer} OR {test} END"
    if not call.settings.flag("spark.sql.legacy.followThreeValuedLogicInArrayExists", True):
        template = "CASE WHEN {answer} THEN true ELSE {test} IS TRUE END"
    return _quantified(array, test, template, "false")


@scalar("forall", **_QUANTIFIER)
def for_all(array: Sql, test: SqlFunction) -> Sql:
    """Whether the lambda is true for every element. If it is false for none, but NULL for one, the answer is NULL.

    > SELECT forall(array(4, 9), x -> x > 5), forall(array(9, NULL), x -> x > 5)
    false | NULL
    """
    return _quantified(array, test, "CASE WHEN NOT {answer} THEN false ELSE {answer} AND {test} END", "true")


def _accumulator_and_element(arguments: Sequence[Expression], *_: object) -> Parameters:
    accumulator = [(as_nullable(arguments[1].type), True)]
    is_finish = len(arguments) > 2
    return accumulator if is_finish else accumulator + _element(arguments)


@scalar(
    "aggregate",
    aliases=("reduce",),
    takes=(TYPED_ARRAY, ANY, LAMBDA, LAMBDA),
    optional=1,
    lambda_parameters=_accumulator_and_element,
    prepare=lambda call, binder: _giving(call, 2, call.arguments[1].type, binder),
    returns=lambda call: call.arguments[3].type if len(call.arguments) > 3 else as_nullable(call.arguments[1].type),
    nullable=always,
    notation=_showing_default(_IDENTITY, 4),
)
def aggregate(array: Sql, start: Sql, merge: SqlFunction, finish: SqlFunction | None = None) -> Sql:
    """Folds the elements into a starting value, then applies the second lambda if there is one.

    > SELECT aggregate(array(4, 9), 100, (rest, x) -> rest - x, rest -> rest * 2)
    174
    """

    def folded(items: Sql, first: Sql) -> Sql:
        return apply("list_reduce", items, lambda_(merge, VOID, VOID), first)

    if finish is None:
        return folded(array, start)
    return let_all(
        (array, start),
        lambda items, first: case([(is_present(items), apply("invoke", lambda_(finish), folded(items, first)))]),
    )


def _prepare_sort(call: Call, binder: Binder) -> Call:
    if len(call.arguments) == 1:
        return has_orderable_elements(call, binder)
    if (given := call.arguments[1].type) is not INT:
        raise errors.datatype_mismatch("UNEXPECTED_RETURN_TYPE", f"A comparator must give an int, not {given}.")
    return call


@scalar(
    "array_sort",
    takes=(TYPED_ARRAY, LAMBDA),
    optional=1,
    lambda_parameters=lambda arguments, *_: _element(arguments) * 2,
    prepare=_prepare_sort,
    returns=first_argument_type,
    nullable=_if_a_collection_is,
    notation=_showing_default(_NATURAL_ORDER, 2),
    folds_late=True,
)
def array_sort(array: Sql, compare: SqlFunction | None = None) -> Sql:
    """The array in ascending order with NULLs last, or by a lambda that is negative when its first value goes first.

    > SELECT array_sort(array(9, NULL, 4)), array_sort(array(4, 9, 6), (a, b) -> b - a)
    [4, 9, NULL] | [9, 6, 4]
    """
    if compare is None:
        return sorted_array(array, "ASC", "NULLS LAST")
    undecided = fail("COMPARATOR_RETURNS_NULL", "The comparator of array_sort gave NULL.")
    overtakes = lambda_(
        lambda *pair: sql("coalesce({sign}, {error}) < 0", sign=compare(*pair), error=undecided), VOID, VOID
    )
    # An element's place is the number of those that go before it. As in Spark's stable sort, the comparator is
    # asked only whether the later of two overtakes the earlier.
    return captured(
        (array,),
        lambda items: sql(
            "list_select({items}, list_grade_up(list_transform({items}, lambda own, own_place:"
            " len(list_filter({items}, lambda other, other_place: CASE WHEN own_place <> other_place"
            " THEN (other_place > own_place) = invoke({overtakes}, if(other_place > own_place, other, own),"
            " if(other_place > own_place, own, other)) END)))))",
            items=items,
            overtakes=overtakes,
        ),
    )


@scalar(
    "zip_with",
    takes=(TYPED_ARRAY, TYPED_ARRAY, LAMBDA),
    lambda_parameters=lambda arrays, *_: [(array_type(array).element, True) for array in arrays],
    returns=_array_of_results,
    nullable=_if_a_collection_is,
    folds_late=True,
)
def zip_with(left: Sql, right: Sql, merge: SqlFunction) -> Sql:
    """An array of what the lambda gives for each pair of elements. The shorter array is padded with NULL.

    > SELECT zip_with(array(4, 9), array(10), (a, b) -> a * b)
    [40, NULL]
    """
    pair = StructType(tuple(Field("", array_type(array).element) for array in (left, right)))
    pairs = zipped((left, right), ArrayType(pair))
    return transformed(pairs, lambda both: merge(struct_field(both, 0), struct_field(both, 1)))


_ENTRYWISE: dict[str, Any] = {
    "takes": (TYPED_MAP, LAMBDA),
    "lambda_parameters": _key_and_value,
    "nullable": _if_a_collection_is,
}


def _on_entry(function: SqlFunction) -> Callable[[Sql], Sql]:
    return lambda entry: function(key_of(entry), value_of(entry))


@scalar("map_filter", prepare=_with_predicate, returns=first_argument_type, **_ENTRYWISE, folds_late=True)
def map_filter(pairs: Sql, keep: SqlFunction) -> Sql:
    """The entries for whose key and value the lambda is true.

    > SELECT map_filter(map('wren', 9, 'robin', 18), (bird, grams) -> grams > 10)
    {robin: 18}
    """
    return apply("map_from_entries", filtered(apply("map_entries", pairs), _on_entry(keep)))


def _type_with_new_keys(call: Call) -> MapType:
    given = map_type(call.arguments[0])
    return checked_map_type(call.arguments[1].type, given.value, given.contains_null)


@scalar("transform_keys", returns=_type_with_new_keys, **_ENTRYWISE, folds_late=True)
def transform_keys(call: Call, pairs: Sql, change: SqlFunction) -> Sql:
    """The map with each key replaced by what the lambda gives for the entry.

    > SELECT transform_keys(map('wren', 9), (bird, grams) -> upper(bird))
    {WREN: 9}
    """

    def rebuilt(pairs: Sql) -> Sql:
        keys = transformed(apply("map_entries", pairs), _on_entry(change))
        return build_map(keys, apply("map_values", pairs), change.type, call.settings)

    return let(pairs, rebuilt)


def _type_with_new_values(call: Call) -> MapType:
    return MapType(map_type(call.arguments[0]).key, call.arguments[-1].type, call.arguments[-1].nullable)


@scalar("transform_values", returns=_type_with_new_values, **_ENTRYWISE, folds_late=True)
def transform_values(pairs: Sql, change: SqlFunction) -> Sql:
    """The map with each value replaced by what the lambda gives for the entry.

    > SELECT transform_values(map('wren', 9), (bird, grams) -> grams * 1000)
    {wren: 9000}
    """

    def rebuilt(pairs: Sql) -> Sql:
        return apply("map", apply("map_keys", pairs), transformed(apply("map_entries", pairs), _on_entry(change)))

    return let(pairs, rebuilt)


def _common_key(maps: Sequence[Expression], binder: Binder) -> DataType:
    left, right = (map_type(pairs).key for pairs in maps[:2])
    if (key := coercion.wider_type((left, right), binder.settings, promote_strings=False)) is None:
        message = f"map_zip_with cannot match keys of type {left} with keys of type {right}."
        raise errors.datatype_mismatch("MAP_ZIP_WITH_DIFF_TYPES", message)
    require_orderable(key, "map_zip_with")
    return key


def _key_and_both_values(maps: Sequence[Expression], _: int, binder: Binder) -> Parameters:
    return [(_common_key(maps, binder), False), *((map_type(pairs).value, True) for pairs in maps)]


def _prepare_map_zip(call: Call, binder: Binder) -> Call:
    *maps, merge = call.arguments
    key = _common_key(maps, binder)
    return call.with_arguments((*(with_key_type(pairs, key, binder) for pairs in maps), merge))


@scalar(
    "map_zip_with",
    takes=(TYPED_MAP, TYPED_MAP, LAMBDA),
    lambda_parameters=_key_and_both_values,
    prepare=_prepare_map_zip,
    returns=_type_with_new_values,
    nullable=_if_a_collection_is,
    folds_late=True,
)
def map_zip_with(left: Sql, right: Sql, merge: SqlFunction) -> Sql:
    """A map from each key of either map to what the lambda gives for that key and its two values.

    > SELECT map_zip_with(map('wren', 9), map('wren', 1, 'robin', 18), (bird, a, b) -> a + b)
    {robin: NULL, wren: 10}
    """

    def merged(*maps: Sql) -> Sql:
        def value_for(key: Sql) -> Sql:
            return merge(key, *(apply("map_extract_value", pairs, key) for pairs in maps))

        keys = first_occurrences(infix("||", (apply("map_keys", pairs) for pairs in maps)))
        return let(keys, lambda keys: apply("map", keys, transformed(keys, value_for)))

    return captured((left, right), merged)
