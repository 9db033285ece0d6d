"""Numbers, gaps and labels, as spreadsheets write them."""

import math
import re
import zlib
from collections.abc import Collection, Sequence
from typing import Any

from fflib.errors import InputError

GAPS = ("", "NA", "N/A", "n/a", "na", "#N/A", "NaN", "nan", "NULL", "null", "?", "-", "<NA>")
WORDS = dict.fromkeys(map(str.lower, GAPS), math.nan) | {"true": 1.0, "false": 0.0}
NUMBER = {
    decimal: re.compile(
        rf"[+-]?([1-9]\d?\d?([{other} '’\xa0\u202f]\d\d\d)+|\d+|(?=[{decimal}]\d))"
        rf"([{decimal}]\d*)?(e[+-]?\d+)?",
        re.ASCII,
    )
    for decimal, other in (".,", ",.")
}
NUMERAL = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+(e[+-]\d+)?)?")


def number(decimal: str, cell: str) -> float | None:
    """The cell's value under this decimal mark: NaN for a gap, and None for a word."""
    text = cell.strip().lower().replace("−", "-")
    if not NUMBER[decimal].fullmatch(text):
        return WORDS.get(text)
    return float(re.sub(rf"[^-e\d{decimal}]", "", text).replace(",", "."))


def is_number(cell: str) -> bool:
    return any(x is not None and x == x for x in (number(".", cell), number(",", cell)))


def code(word: str) -> float:
    """The number that stands for a category in any table. float32 holds it exactly."""
    value = number(".", word)
    return zlib.crc32(word.encode(errors="replace")) % 2**24 if value is None else value


def decimal_mark(columns: dict[Any, Collection[str]], separator: str) -> str | None:
    """The mark that fits more of these cells. 1,5 fits only the comma, and 1,500 fits both."""
    votes, either = 0, {}
    for name, cells in columns.items():
        for cell in (cell for cell in cells if "," in cell or "." in cell):
            point, comma = (number(decimal, cell) is not None for decimal in ".,")
            votes += comma - point
            if point and comma:
                either[name] = cell
    if votes or separator == ",":
        return "," if votes > 0 else "."
    for name, cell in either.items():
        # 1.250 may be over a thousand beside 987, but hardly beside 7, and never beside 1300.
        longest = max((len(x) for x in columns[name] if x.isdigit()), default=0)
        if "," in cell or longest == 3:
            raise InputError(
                f"column {name!r} has {cell!r}, whose mark may be decimal or may separate "
                "thousands; save the table with no thousands separators, or with another number "
                "of decimal places"
            )
    return "." if either else None


def typed_labels(texts: Sequence[str], decimal: str) -> list[Any]:
    """Whole numbers if all are written as such. Otherwise text, so that 01 and NA stay so."""
    plain = [text.replace("−", "-") for text in texts]
    values = [number(decimal, text) if NUMERAL.fullmatch(text) else None for text in plain]
    whole = [int(value) for value in values if value is not None and value.is_integer()]
    return list(whole if len(whole) == len(texts) else texts)
