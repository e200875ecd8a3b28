"""Doubles and floats as Java 17 prints them. The digits read back exactly, but are not always the fewest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal


def java_double_text(value: float, is_float: bool = False) -> str:
    """In scientific notation outside 0.001 to 10,000,000."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    is_plain = value == 0 or 1e-3 <= abs(value) < 1e7
    if is_plain and not is_float:
        # In this range Java's digits are the fewest, as Python's are.
        return repr(value)
    digits = java_digits(value, is_float)
    if is_plain:
        plain = format(digits.normalize(), "f")
        return plain if "." in plain else plain + ".0"
    mantissa, _, exponent = format(digits.normalize(), "E").partition("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"


def floats_as_printed(floats: Sequence[float | None]) -> list[float | None]:
    """For each FLOAT, the double nearest to its text, so that 1.1 stays 1.1. Spark's server sends these."""
    import numpy

    shortest = map(float, numpy.array(floats, numpy.float32).astype(str).tolist())
    # Outside plain notation, Java's digits are not always the fewest.
    return [
        value and (short if 1e-3 <= abs(value) < 1e7 else float(java_double_text(value, is_float=True)))
        for value, short in zip(floats, shortest, strict=True)
    ]


def java_digits(value: float, is_float: bool = False) -> Decimal:
    """For a finite value."""
    if value == 0:
        return Decimal(value)
    size = abs(value)
    exponent = math.frexp(size)[1] - 1
    width, lowest_bit = (24, -149) if is_float else (53, -1074)
    bits = min(width, exponent - lowest_bit + 1)
    if size.is_integer() and exponent < 63:
        # Of a whole number, only digits that are well below its last bit are rounded away.
        dropped = len(str(2 ** max(exponent - bits - 1, 0))) - 1
        digits, power = (int(size) + 10**dropped // 2) // 10**dropped, dropped
    else:
        digits, power = _generate(size, exponent, bits)
    return Decimal(f"{'-' * (value < 0)}{digits}e{power}")


def _generate(size: float, exponent: int, bits: int) -> tuple[int, int]:
    """Steele and White's method: digits until the rest is within `margin`, half the gap to the next value."""
    odd, denominator = size.as_integer_ratio()
    twos = (odd & -odd).bit_length() - denominator.bit_length()
    odd //= odd & -odd
    # Java estimates the logarithm with a tangent, so the first digit may be a zero.
    power = math.floor((math.ldexp(size, -exponent) - 1.5) * 0.289529654 + 0.176091259 + exponent * 0.301029995663981)
    shifts = (twos - power, 0, exponent - bits - (odd == 1) - power)
    rest_shift, unit_shift, margin_shift = (shift - min(shifts) for shift in shifts)
    fives, unit_fives = 5 ** max(-power, 0), 5 ** max(power, 0)
    rest, unit, margin = odd * fives << rest_shift, unit_fives << unit_shift, fives << margin_shift
    needed = max(odd.bit_length() + rest_shift + (fives - 1).bit_length(), (10 * unit).bit_length())
    word = next((length for length in (32, 64) if needed < length), None)

    def in_word(number: int) -> int:
        """Java uses machine integers where the operands fit, and their overflow shows in the last digit."""
        return number if word is None else (number + 2 ** (word - 1)) % 2**word - 2 ** (word - 1)

    digits, is_first = 0, True
    while True:
        digit, rest = divmod(rest, unit)
        digits, rest, margin = digits * 10 + digit, rest * 10, in_word(margin * 10)
        can_stay = margin <= 0 or rest < margin
        can_rise = margin <= 0 or in_word(rest + margin) + (word is None) > 10 * unit
        # Scientific notation always has a second digit.
        if (can_stay or can_rise) and not (is_first and not (-3 <= power < 8 and (digit or can_rise))):
            break
        power, is_first = power - 1, False
    past_half = in_word(2 * rest - 10 * unit)
    return digits + (can_rise and (not can_stay or past_half > 0 or (past_half == 0 and digits % 2 == 1))), power
