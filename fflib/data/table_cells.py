"""Numbers and labels, as spreadsheets write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from fflib.errors import InputError

OTHER_MARK = {".": ",", ",": "."}
GROUPED = {
    decimal: re.compile(rf"[+-]?[1-9]\d?\d?([{other} '’\xa0\u202f]\d\d\d)+([{decimal}]\d*)?")
    for decimal, other in OTHER_MARK.items()
}
TRUTH = {"true": 1.0, "false": 0.0}
LARGEST = 3.4e38  # in float32
NUMERAL = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+(e[+-]\d+)?)?")


def number(decimal: str, cell: str) -> float | None:
    """The cell's value under this decimal mark, or None if it has no finite one."""
    try:
        value = float(cell if decimal == "." else cell.replace(".", "?").replace(",", "."))
    except ValueError:
        text = cell.strip()
        if not GROUPED[decimal].fullmatch(text):
            return TRUTH.get(text.lower())
        value = float(re.sub(rf"[^-\d{decimal}]", "", text).replace(",", "."))
    return value if abs(value) < LARGEST else None


def numbers(decimal: str, cells: Sequence[str]) -> Sequence[float | None]:
    """`number` for a whole row. Most rows are plain, and this is several times quicker for them."""
    if decimal == ".":
        with suppress(ValueError):
            values = list(map(float, cells))
            if abs(sum(values)) < LARGEST:
                return values
    return [number(decimal, cell) for cell in cells]


def is_number(cell: str) -> bool:
    return cell.isdigit() or any(number(decimal, cell) is not None for decimal in OTHER_MARK)


def decimal_mark(columns: dict[str, Sequence[str]], separator: str) -> str:
    """The mark that fits more of these cells. 1,5 fits only the comma, and 1,500 fits both."""
    votes, doubtful = 0, []
    for name, cells in columns.items():
        marked = [cell for cell in cells if "," in cell or "." in cell]
        for cell in marked:
            point, comma = (number(decimal, cell) is not None for decimal in ".,")
            votes += comma - point
            # Thousands would not have their mark in every cell, unless by chance.
            if point and comma and ("," in cell or len(marked) < len(cells)):
                doubtful.append((name, cell))
    if not votes and doubtful and separator != ",":
        name, cell = doubtful[0]
        raise InputError(
            f"{name} has {cell!r}, whose mark may be decimal or may separate thousands; save the "
            "table with no thousands separators, or with another number of decimal places"
        )
    marks = any("." in cell for cells in columns.values() for cell in cells)
    return "," if votes > 0 or (separator == ";" and not marks) else "."


def typed_labels(texts: Sequence[str], decimal: str) -> list[Any]:
    """Whole numbers if all are written as such. Otherwise text, so that 01 and NA stay so."""
    values = [number(decimal, text) if NUMERAL.fullmatch(text) else None for text in texts]
    whole = [int(value) for value in values if value is not None and value.is_integer()]
    return list(whole if len(whole) == len(texts) else texts)
