"""Where a table's header, label and features are, judged from its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from fflib.data.table_cells import is_number, number
from fflib.errors import InputError

LABEL_NAMES = ("label", "labels", "class", "target", "y")  # The earliest that a header has wins.
IDENTIFIER = re.compile(
    r"(?i:|idx|index|row|no\.?|nr\.?|name|file.?(name)?|path|unnamed: \d+|.*[ _.-]id)|.*[a-z]I[dD]"
)
NAME_IT = "name it with label=NAME, or on the command line --label NAME"
Rows = Sequence[Sequence[str]]


class Layout(NamedTuple):
    start: int  # the first row of examples
    names: list[str]  # of all the columns; empty if there is no header
    label: int
    features: list[int]
    blank: list[int]  # the columns in which nothing should stand


def column_name(names: Sequence[str], column: int) -> str:
    name = "".join(names[column : column + 1])
    return f"column {column + 1}" + (f" ({name!r})" if name else "")


def find_layout(rows: Rows, label: str | None) -> Layout:
    """The rows are all of one length, and their cells have no spaces around them."""
    header, start = find_start(rows, label)
    names = [] if header is None else [cell.removeprefix("#").strip() for cell in rows[header]]
    columns = list(zip(*filter(any, rows[start:])))
    used = [i for i, cells in enumerate(columns) if 2 * cells.count("") < len(cells)]
    if names:  # Only an index goes without a heading, and it comes first.
        used = [
            i for i, cells in enumerate(columns) if any(cells) and (names[i] or [i] == used[:1])
        ]
    kept = [i for i in used if not is_identifier(names[i] if names else None, columns[i])]
    if label is None:
        place = guess_label({i: columns[i] for i in kept}, names)
    else:
        place = named_label(label, names, used)
    features = [i for i in kept if i != place]
    if not features:
        raise InputError("there is no column of features beside the label")
    if names:
        [(name, count)] = Counter(names[i].casefold() for i in [place, *features]).most_common(1)
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}; give each a name of its own")
    return Layout(start, names, place, features, sorted({*range(len(columns))} - {*used}))


def find_start(rows: Rows, label: str | None) -> tuple[int | None, int]:
    """The header's row, if there is one, and the examples' first row. What is above is a title."""
    numeric = cache(is_number)
    filled = [i for i, row in enumerate(rows) if any(row)]
    lower = zip(*(rows[i] for i in filled[len(filled) // 2 :]))
    numbers = [j for j, cells in enumerate(lower) if 2 * sum(map(numeric, cells)) > len(cells)]
    if not numbers:
        raise InputError(
            "there is no column of numbers; cells must be separated by commas, semicolons or tabs"
        )
    sound = next((i for i in filled if all(numeric(rows[i][j]) for j in numbers)), filled[-1])
    wide = sum(map(bool, rows[sound])) / 2
    top = [i for i in filled if i <= sound and sum(map(bool, rows[i])) > wide]
    wanted = {*LABEL_NAMES, *([label.strip().casefold()] if label else [])}

    def names_label(i: int) -> bool:  # A class may be called "target" too, but then it recurs.
        return any(
            cell.casefold() in wanted
            and not numeric(cell)
            and sum(row[j] == cell for row in rows[i:]) == 1
            for j, cell in enumerate(rows[i])
        )

    def is_words(i: int) -> bool:
        return 2 * sum(bool(rows[i][j]) and not numeric(rows[i][j]) for j in numbers) > len(numbers)

    def numbers_columns(i: int) -> bool:  # as pandas does
        digits = [cell for cell in rows[i] if cell.isdigit()]
        return len(digits) > 3 and digits == list(map(str, range(len(digits))))

    for is_header in (names_label, is_words, numbers_columns):
        if found := list(filter(is_header, top)):
            return found[-1], found[-1] + 1
    return None, top[0]


def is_identifier(name: str | None, cells: Sequence[str]) -> bool:
    """Whether a column only tells the rows apart. In a sorted table it gives the class away."""
    first = int(cells[0]) if cells[0].isdecimal() and len(cells[0]) < 19 else 0
    if len(cells) > 5 and all(cell == str(first + i) for i, cell in enumerate(cells)):
        return True
    if name is None or not IDENTIFIER.fullmatch(name):
        return name is not None and name.casefold() == "id"
    measured = any(is_number(cell) and not cell.isdigit() for cell in cells)
    return not measured and len(set(cells)) > 0.9 * len(cells)


def named_label(label: str, names: Sequence[str], used: Sequence[int]) -> int:
    for i in used if names else ():
        if names[i].casefold() == label.strip().casefold():
            return i
    for i in used:
        if label.strip() == str(i + 1):
            return i
    if not names:
        raise InputError(f"there is no header, so label must be a column's number, not {label!r}")
    raise InputError(f"no column is named {label!r}; there are {some([names[i] for i in used])}")


def guess_label(columns: dict[int, Sequence[str]], names: Sequence[str]) -> int:
    """The label's column, where there can be no doubt of it."""
    known = {names[i].casefold(): i for i in columns} if names else {}
    for name in LABEL_NAMES:
        if name in known and not (name == "y" and "x" in known):  # Those are coordinates.
            return known[name]
    words = [i for i, cells in columns.items() if holds_words(cells)]
    if words and words == [max(columns)]:
        return words[0]
    likely = words + [i for i, cells in columns.items() if not names and holds_codes(cells)]
    ends = [min(columns, default=0), max(columns, default=0)]
    if not names and len(likely) == 1 and likely[0] in ends:
        # The other end may hold rare or sorted classes, unless it is a pixel or a measurement.
        other = columns[sum(ends) - likely[0]]
        if len(columns) > 64 or len(set(other)) > 20:
            return likely[0]
    if names:
        choices = some([names[i] for i in columns])
        raise InputError(f"it is unclear which of {choices} is the label; {NAME_IT}")
    raise InputError(
        "there is no header, and it is unclear which column is the label; give its number, "
        "counting from 1, with label=NUMBER, or on the command line --label NUMBER"
    )


def holds_words(cells: Sequence[str]) -> bool:
    return 2 * len(set(cells)) <= len(cells) and 2 * sum(map(is_number, cells)) <= len(cells)


def holds_codes(cells: Sequence[str]) -> bool:
    """Whole numbers that each recur about as often, which a pixel's values do not."""
    counts = Counter(cells)
    if len(counts) < 2 or min(counts.values()) < max(2, max(counts.values()) / 20):
        return False
    return all((value := number(".", cell)) is not None and value.is_integer() for cell in counts)


def some(names: Sequence[str]) -> str:
    shown = [repr(name) for name in names]
    return ", ".join(shown if len(shown) <= 8 else [*shown[:5], "...", *shown[-2:]]) or "none"
