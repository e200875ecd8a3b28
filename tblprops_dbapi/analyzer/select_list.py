"""A SELECT list, whose items may use the aliases before them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from tblprops_dbapi import errors
from tblprops_dbapi.analyzer import checks
from tblprops_dbapi.analyzer.context import Context, Defaults, resolve
from tblprops_dbapi.analyzer.expressions import expand_star, output_name
from tblprops_dbapi.analyzer.generators import generated_columns, is_outer
from tblprops_dbapi.analyzer.scopes import Entry, Match, Scope
from tblprops_dbapi.datatypes import MAX_COLUMNS
from tblprops_dbapi.plan.expressions import (
    AggregateCall,
    Alias,
    Call,
    Cast,
    Column,
    Expression,
    Named,
    Variable,
    WindowCall,
    alias,
    column_of,
)
from tblprops_dbapi.plan.naming import column_text
from tblprops_dbapi.plan.nodes import Plan, Project
from tblprops_dbapi.plan.walks import columns_in, contains, is_deterministic, rewrite, walk
from tblprops_dbapi.records import record, replace
from tblprops_dbapi.sql.ast import MAX_REPEATED_PARTS, Name
from tblprops_dbapi.sql.ast import expressions as ast
from tblprops_dbapi.sql.tokens import MAX_NESTING

_NAMED_NODES = (ast.Reference, ast.FieldAccess, ast.Subscript, ast.Literal)


@record
class Item:
    """`column` is what the item is known as afterwards. For an item that is just a column, it is `value` itself."""

    value: Expression
    column: Column
    qualifier: Name = ()

    @property
    def is_computed(self) -> bool:
        return self.value is not self.column


def is_default(node: ast.Expression) -> bool:
    return isinstance(node, ast.Reference) and len(node.name) == 1 and node.name[0].lower() == "default"


class SelectList:
    def __init__(self, nodes: Sequence[ast.Expression], context: Context, default_of: Defaults | None) -> None:
        self.items: list[Item] = []
        self.generators: list[tuple[Expression, tuple[Column, ...]]] = []
        self.generated: set[Column] = set()
        self.uses_own_aliases = False
        self._aliases: dict[str, list[Item]] = {}
        self._context = replace(context, lookups=(*context.lookups, self._find_alias))
        for node in nodes:
            if default_of and is_default(node) and context.find(("default",)) is None:
                self._add(default_of(len(self.items)), "default")
            else:
                self._add_node(node)
            if len(self.items) > MAX_COLUMNS:
                raise errors.limit_exceeded("The number of columns in one SELECT", MAX_COLUMNS)
        self.definitions: dict[Expression, Expression] = {
            item.column: item.value for item in self.items if item.is_computed
        }
        if self.uses_own_aliases:
            self._check_alias_use()

    def _add_node(self, node: ast.Expression) -> None:
        if isinstance(node, ast.Star):
            for name, value, qualifier in expand_star(node, self._context):
                self._add(value, name, qualifier)
            return
        names = node.names if isinstance(node, ast.Aliased) else ()
        value = resolve(node, self._context)
        if checks.is_generator(value):
            if contains(value, WindowCall):
                raise checks.window_not_allowed("a generator")
            columns = generated_columns(value, names, is_outer(value))
            self.generators.append((value, columns))
            self.generated.update(columns)
            for column in columns:
                self._add_alias(Item(column, column))
        elif len(names) > 1:
            raise errors.spark_error("MULTI_ALIAS_WITHOUT_GENERATOR", "Only a generator takes several names.")
        elif names:
            self._add_alias(Item(value, alias(value, names[0]).column))
        else:
            found = self._context.scope.find(node.name) if isinstance(node, ast.Reference) else None
            name = output_name(node, value)
            # Only a variable, or a cast of one, can be named by anything but its own text.
            is_renamed = isinstance(value, Variable | Cast) and name != column_text(value)
            if is_renamed or isinstance(node, _NAMED_NODES):
                self._add(value, name, found.qualifier if found else ())
                # A struct's field that is selected by name is an alias of that name.
                if found and found.fields:
                    self._aliases.setdefault(name.lower(), []).append(self.items[-1])
            else:
                self.items.append(Item(value, Column(value.type, value.nullable, name, is_unnamed=True)))

    def _add_alias(self, item: Item) -> None:
        self.items.append(item)
        self._aliases.setdefault(item.column.name.lower(), []).append(item)

    def _add(self, value: Expression, name: str, qualifier: Name = ()) -> None:
        if isinstance(value, Column) and value.label is None and value.name == name:
            self.items.append(Item(value, value, qualifier))
        else:
            self.items.append(Item(value, alias(value, name).column))

    def _find_alias(self, name: Name) -> Match | None:
        if not (items := self._aliases.get(name[0].lower())):
            return None
        # Spark looks in the outer query before it has expanded the generators.
        outer = self._context.analyzer.outer
        if outer is not None and not any(item.is_computed for item in items) and outer.context.find(name):
            return None
        if len(items) > 1:
            raise errors.spark_error(
                "AMBIGUOUS_LATERAL_COLUMN_ALIAS", f"Several items before this one are named `{name[0]}`."
            )
        self.uses_own_aliases = True
        label = f"lateralAliasReference({name[0]})" if items[0].is_computed else name[0]
        return Match(items[0].column.labelled(label), name[1:], is_last_resort=True)

    def _check_alias_use(self) -> None:
        for value in (*self.definitions.values(), *(generator for generator, _ in self.generators)):
            for part in walk(value):
                if isinstance(part, AggregateCall):
                    self.refuse_aliases(part, "AGGREGATE_FUNC", "an aggregate")
                elif isinstance(part, WindowCall):
                    self.refuse_aliases(part, "WINDOW", "a window function")
                elif checks.is_generator(part):
                    self.refuse_aliases(part, "GENERATOR", "a generator")

    def refuse_aliases(self, expression: Expression, detail: str, place: str) -> None:
        used = columns_in(expression)
        # Only another generator can take a generator's column.
        generated = () if detail == "GENERATOR" else used & self.generated
        for column in (*(used & self.definitions.keys()), *generated):
            message = f"The alias `{column.name}` of the same SELECT cannot be used in {place}."
            raise errors.spark_error(f"UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_{detail}", message)

    @property
    def scope(self) -> Scope:
        return Scope(Entry(item.column, item.qualifier) for item in self.items)

    def inlined(self, expression: Expression) -> Expression:
        """The expression with each of the list's aliases spelled out, for use before the list is computed."""
        uses = count(1)

        def definition(part: Expression) -> Expression | None:
            if not isinstance(part, Column) or (value := self.definitions.get(part)) is None:
                return None
            if next(uses) > MAX_REPEATED_PARTS:
                raise errors.limit_exceeded("The number of aliases that a clause spells out", MAX_REPEATED_PARTS)
            if not is_deterministic(value) and not (isinstance(value, Call) and value.function.takes_file):
                raise errors.not_supported(f"Using the random column `{part.name}` in this clause")
            return rewrite(value, definition)

        return rewrite(expression, definition)

    def keys_behind(self, key: Expression) -> list[Expression]:
        """To group by a generator's column is to group by the generator's arguments."""
        for generator, columns in self.generators:
            if key in columns:
                return [argument for argument in generator.children if not contains(argument, AggregateCall)]
        return [key]

    def at(self, position: int, clause: str) -> Item:
        """The item that an ordinal in GROUP BY or ORDER BY means."""
        if not 1 <= position <= len(self.items):
            message = f"{clause} {position} is not among the {len(self.items)} selected columns."
            raise errors.spark_error(f"{clause.replace(' ', '_')}_POS_OUT_OF_RANGE", message)
        return self.items[position - 1]


def project_in_layers(plan: Plan, items: Sequence[Named]) -> Plan:
    """An item that uses another's alias is computed a layer above it, so a random value is drawn only once."""
    pending = [item for item in items if isinstance(item, Alias)]
    for layer in count():
        if layer > MAX_NESTING:
            raise errors.limit_exceeded("The length of a chain of aliases in one SELECT", MAX_NESTING)
        missing = {item.column for item in pending}
        ready = [item for item in pending if missing.isdisjoint(columns_in(item))]
        if len(ready) == len(pending):
            break
        plan, done = Project(plan, (*plan.output, *ready)), {item.column for item in ready}
        pending = [item for item in pending if item.column not in done]
        items = [column_of(item) if column_of(item) in done else item for item in items]
    return Project(plan, tuple(items))
