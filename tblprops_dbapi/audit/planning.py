"""From rules and today's properties to the statements that would make them agree."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tblprops_dbapi.audit.differences import Difference
from tblprops_dbapi.audit.inventory import Inventory, Names, Relation, no_match, read_inventory
from tblprops_dbapi.audit.keys import is_secret
from tblprops_dbapi.audit.rules import Problem, Rule, Rules, read_rules
from tblprops_dbapi.audit.sessions import Sessions, Target, open_sessions
from tblprops_dbapi.audit.statements import set_statement, unset_statement
from tblprops_dbapi.property_keys import VIEW_PREFIX
from tblprops_dbapi.redaction import MASK


@dataclass(frozen=True, slots=True)
class Statement:
    """An ALTER. `sql` is what is sent; printed, it has its secrets masked."""

    relation: Relation
    shown: str
    sql: str = field(repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return self.shown


@dataclass(frozen=True, slots=True)
class Plan:
    """`unverifiable` keys read back masked: they are sent, but are not drift. `unmet` keys are required and absent."""

    matched: int
    changes: list[Difference] = field(default_factory=list)
    unverifiable: list[Difference] = field(default_factory=list)
    unmet: list[Difference] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)

    @property
    def is_clean(self) -> bool:
        return not (self.changes or self.unmet)


class _Wanted:
    """What some rules, taken together, want of a table. In `values`, None unsets a key."""

    def __init__(self, rules: Sequence[Rule], relation: Relation) -> None:
        self.values: dict[str, str | None] = {}
        self.problems: list[Problem] = []
        required = {key: rule for rule in rules for key in rule.require}
        deciders: dict[str, Rule] = {}
        for rule in rules:
            for key, value in (*rule.set.items(), *((key, None) for key in rule.unset)):
                rival = deciders[key] if self.values.setdefault(key, value) != value else None
                deciders.setdefault(key, rule)
                if rival := rival or (required.get(key) if value is None else None):
                    who = "contradicts itself" if rival is rule else f'conflicts with "{rival.pattern}"'
                    self._note(f'"{rule.pattern}" {who} about the key `{key}` of {relation}.', rule, key)
            for key in rule.keys if relation.is_view else ():
                if key.startswith(VIEW_PREFIX):
                    self._note(f"Spark never lists the key `{key}` of a view, such as {relation}.", rule, key)
        self.values = dict(sorted(self.values.items()))
        self.required = sorted(required.keys() - self.values.keys())

    def _note(self, message: str, rule: Rule, key: str) -> None:
        self.problems.append(Problem(message, (rule.pattern, key)))


def plan(target: Target, rules: Rules | str | os.PathLike[str]) -> Plan:
    """What `apply` would do. `rules` may be the path of their file."""
    rules = as_rules(rules)
    with open_sessions(target) as sessions:
        return make_plan(sessions, rules)


def as_rules(rules: Rules | str | os.PathLike[str]) -> Rules:
    return rules if isinstance(rules, Rules) else read_rules(rules)


def make_plan(sessions: Sessions, rules: Rules) -> Plan:
    inventory = read_inventory(sessions, [rule.pattern for rule in rules.rules], rules.keys)
    result = Plan(len(inventory))
    to_send: dict[Relation, dict[str, str | None]] = {}
    for relation, wanted in _wanted_by_relation(rules, inventory).items():
        actual = inventory[relation]
        if differing := {key: value for key, value in wanted.values.items() if actual.get(key) != value}:
            to_send[relation] = differing
        result.unmet.extend(Difference(relation, key, None, None) for key in wanted.required if key not in actual)
    for relation, values in to_send.items():
        shown = {}
        for key, value in values.items():
            old = inventory[relation].get(key)
            if value is not None:
                shown[key] = MASK if old == MASK or is_secret(key, value) else value
            is_verifiable = value is None or old != MASK
            (result.changes if is_verifiable else result.unverifiable).append(
                Difference(relation, key, old, shown.get(key))
            )
        result.statements.extend(_statements(relation, values, shown))
    return result


def _wanted_by_relation(rules: Rules, inventory: Inventory) -> dict[Relation, _Wanted]:
    names, problems = Names(inventory), []
    rule_numbers: dict[Relation, list[int]] = {relation: [] for relation in inventory}
    for number, rule in enumerate(rules.rules):
        if not (matched := names.matching(rule.pattern)):
            problems.append(Problem(no_match(rule.pattern), (rule.pattern,)))
        for relation in matched:
            rule_numbers[relation].append(number)
    # Most tables match the same few rules, which are merged, and their conflicts reported, once.
    merged: dict[tuple[int, ...], _Wanted] = {}
    wanted = {}
    for relation, numbers in rule_numbers.items():
        if (group := (relation.is_view, *numbers)) not in merged:
            merged[group] = _Wanted([rules.rules[number] for number in numbers], relation)
            problems += merged[group].problems
        wanted[relation] = merged[group]
    rules.raise_any(problems)
    return wanted


def _statements(relation: Relation, values: Mapping[str, str | None], shown: Mapping[str, str]) -> Iterator[Statement]:
    """Spark has no ALTER that both sets and unsets. SET goes first, so that a failure between the two loses no key."""
    if to_set := {key: value for key, value in values.items() if value is not None}:
        sql = set_statement(relation, to_set)
        secrets = tuple(value for key, value in to_set.items() if shown[key] != value)
        yield Statement(relation, set_statement(relation, shown) if secrets else sql, sql, secrets)
    if to_unset := [key for key in values if key not in to_set]:
        sql = unset_statement(relation, to_unset)
        yield Statement(relation, sql, sql)
