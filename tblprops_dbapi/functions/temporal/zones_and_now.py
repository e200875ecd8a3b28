"""The current time, and moving between time zones."""

from __future__ import annotations

from tblprops_dbapi.datatypes import DATE, STRING, TIMESTAMP, TIMESTAMP_NTZ
from tblprops_dbapi.functions.binder import Binder
from tblprops_dbapi.functions.cast_lowering import lower_cast
from tblprops_dbapi.functions.fragments import Sql, case, fail, let, sql
from tblprops_dbapi.functions.registry import Declaration, rewrite, scalar
from tblprops_dbapi.functions.signatures import ANY, as_name
from tblprops_dbapi.functions.temporal.clocks import to_instant, to_instant_in, to_local, to_local_in
from tblprops_dbapi.functions.temporal.moments import offset_at
from tblprops_dbapi.intervals import MICROS_PER_DAY
from tblprops_dbapi.plan.expressions import Call, Expression, literal

_SHIFTS: Declaration = {"takes": (TIMESTAMP, STRING), "folds": (1,), "returns": TIMESTAMP, "strict": True}


def _local_now(binder: Binder) -> int:
    return binder.now + offset_at(binder.now, binder.settings.zone)


@rewrite("current_timestamp", aliases=("now",))
def current_timestamp(binder: Binder) -> Expression:
    """The time at which the statement started.

    > SELECT current_timestamp() = now()
    true
    """
    return literal(binder.now, TIMESTAMP)


@rewrite("localtimestamp")
def local_timestamp(binder: Binder) -> Expression:
    """What the session's clocks showed when the statement started, as a TIMESTAMP_NTZ.

    > SELECT localtimestamp() = CAST(now() AS TIMESTAMP_NTZ)
    true
    """
    return literal(_local_now(binder), TIMESTAMP_NTZ)


@rewrite("current_date", aliases=("curdate",), notation=as_name("current_date"))
def current_date(binder: Binder) -> Expression:
    """The date in the session's zone when the statement started.

    > SELECT current_date() = CAST(now() AS DATE)
    true
    """
    return literal(_local_now(binder) // MICROS_PER_DAY, DATE)


@rewrite("current_timezone")
def current_timezone(binder: Binder) -> Expression:
    """The session's time zone.

    > SELECT current_timezone()
    UTC
    """
    return literal(binder.zone_name, STRING)


@scalar("from_utc_timestamp", **_SHIFTS)
def from_utc_timestamp(moment: Sql, zone: Sql) -> Sql:
    """The timestamp moved on by the zone's offset from UTC.

    > SELECT from_utc_timestamp(TIMESTAMP '2024-07-01 12:00:00', 'Europe/Lisbon')
    2024-07-01 13:00:00
    """
    return to_local_in(moment, zone)


@scalar("to_utc_timestamp", **_SHIFTS)
def to_utc_timestamp(moment: Sql, zone: Sql) -> Sql:
    """The timestamp moved back by the zone's offset from UTC.

    > SELECT to_utc_timestamp(TIMESTAMP '2024-07-01 12:00:00', 'Europe/Lisbon')
    2024-07-01 11:00:00
    """
    return to_instant_in(moment, zone)


def _take_zones(call: Call, binder: Binder) -> Call:
    given = call.arguments if len(call.arguments) == 3 else (binder.call("current_timezone"), *call.arguments)
    source, target, local = (
        binder.coerce(argument, expected, call.name, position)
        for position, (argument, expected) in enumerate(zip(given, (STRING, STRING, TIMESTAMP_NTZ), strict=True))
    )
    return call.with_arguments((binder.fold(source), binder.fold(target), local))


@scalar("convert_timezone", takes=(ANY, ANY, ANY), optional=1, prepare=_take_zones, returns=TIMESTAMP_NTZ, strict=True)
def convert_timezone(source: Sql, target: Sql, local: Sql) -> Sql:
    """What one zone's clocks show when another's show this TIMESTAMP_NTZ. The source is by default the session's.

    > SELECT convert_timezone('Asia/Tokyo', 'Europe/Lisbon', TIMESTAMP_NTZ '2024-07-01 12:00:00')
    2024-07-01 04:00:00
    """
    return to_local_in(to_instant_in(local, source), target)


@scalar("partition_text", internal=True, takes=(TIMESTAMP,), returns=STRING, strict=True)
def partition_text(call: Call, instant: Sql) -> Sql:
    """A partition is named by the clock alone, so the second pass through a repeated hour would read as the first."""
    zone = call.settings.zone

    def checked(instant: Sql) -> Sql:
        text = lower_cast(instant, STRING, call.mode, call.settings)
        advice = " comes twice in the session's zone, so it cannot name a partition. Use a zone such as UTC."
        is_lost = sql("{back} <> {instant}", back=to_instant(to_local(instant, zone), zone), instant=instant)
        return case([(is_lost, fail(None, "The time ", text, advice))], text)

    return let(instant, checked)
