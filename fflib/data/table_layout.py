"""Where a table's header and label are, judged from its first rows."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from fflib.data.columns import IDENTIFIER
from fflib.data.table_cells import GAPS, is_number
from fflib.data.values import some
from fflib.errors import InputError

LABEL_NAMES = ("label", "labels", "class", "target", "y")  # The earliest that a header has wins.
Rows = Sequence[Sequence[str]]


class NoLabel(InputError):
    """The table lacks the label's column, as the test file of a competition does."""


def find_header(rows: Rows, label: str | None) -> tuple[list[str], int]:
    """The columns' names, if they have any, and the examples' first row. Above is a title."""
    numeric = cache(is_number)
    filled = [i for i, row in enumerate(rows) if any(row)]
    lower = list(zip(*(rows[i] for i in filled[len(filled) // 2 :])))
    numbers = [j for j, cells in enumerate(lower) if 2 * sum(map(numeric, cells)) > len(cells)]
    wide = sum(2 * cells.count("") < len(cells) for cells in lower) / 2
    full = [i for i in filled if sum(map(bool, rows[i])) > wide] or filled
    wanted = {*LABEL_NAMES, *([label.strip().casefold()] if label else [])}

    def words(i: int) -> int:
        return sum(rows[i][j] not in GAPS and not numeric(rows[i][j]) for j in numbers)

    def is_unique(i: int, j: int) -> bool:
        return sum(row[j] == rows[i][j] for row in rows[i:]) == 1

    def names_label(i: int) -> bool:  # A class may be called "target" too, but then it recurs.
        cells = enumerate(rows[i])
        return any(x.casefold() in wanted and not numeric(x) and is_unique(i, j) for j, x in cells)

    def is_words(i: int) -> bool:
        if not numbers:
            return all(is_unique(i, j) for j, cell in enumerate(rows[i]) if cell)
        return 2 * words(i) > len(numbers)

    def numbers_columns(i: int) -> bool:  # as pandas does
        digits = [cell for cell in rows[i] if cell.isdigit()]
        return len(digits) > 3 and digits == list(map(str, range(len(digits))))

    sound = next((i for i in full if not words(i)), full[-1])
    for is_header in (names_label, is_words, numbers_columns):
        if found := [i for i in full if i <= sound and is_header(i)]:
            return [cell.removeprefix("#").strip() for cell in rows[found[-1]]], found[-1] + 1
    return [], full[0]


def find_label(rows: Rows, names: Sequence[str], label: str | None) -> int:
    """The label's column: the one that is named or numbered, or else one beyond doubt."""
    columns = {i: cells for i, cells in enumerate(zip(*filter(any, rows))) if any(cells)}
    known = {names[i].casefold(): i for i in columns} if names else {}
    if label is not None:
        numbered = {str(i + 1): i for i in columns}
        if (place := (numbered | known).get(label.strip().casefold())) is not None:
            return place
        if names:
            raise NoLabel(f"no column is named {label!r}; there are {some(list(names))}")
        raise NoLabel(f"there is no header, so label must be a column's number, not {label!r}")
    kept = [i for i in columns if not (names and IDENTIFIER.fullmatch(names[i]))] or [*columns]
    first, last = kept[0], kept[-1]
    # Among pixels, only the ends are worth the time.
    likely = [
        i for i in (kept if len(kept) <= 1000 else [first, last]) if holds_classes(columns[i])
    ]
    for name in LABEL_NAMES:
        coordinate = name == "y" and "x" in known
        # In the middle of a table, a class may be a passenger's.
        feature = name == "class" and first in likely and known.get(name) not in (first, last)
        if name in known and not (coordinate or feature):
            return known[name]
    words = [i for i in likely if not holds_numbers(columns[i])]
    if words == [last] and not (names and first != last and first in likely):
        return last
    # The other end may hold rare or sorted classes, unless it is a pixel or a measurement.
    measured = len(kept) > 64 or len(set(columns[last if first in likely else first])) > 20
    if not names and likely in ([first], [last]) and measured:
        return likely[0]
    if names:
        raise NoLabel(
            f"it is unclear which of {some([names[i] for i in kept])} is the label; name it with "
            "label=NAME, or on the command line --label NAME"
        )
    raise NoLabel(
        "there is no header, and it is unclear which column is the label; give its number, "
        "counting from 1, with label=NUMBER, or on the command line --label NUMBER"
    )


def holds_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(n for x, n in Counter(cells).items() if is_number(x) or not x) > len(cells)


def holds_classes(cells: Sequence[str]) -> bool:
    """Words that recur; or whole numbers that each recur about as often, as a pixel's do not."""
    counts = Counter(cells)
    if not holds_numbers(cells):
        return 2 * len(counts) <= len(cells)
    even = len(counts) > 1 and min(counts.values()) >= max(2, max(counts.values()) / 20)
    return even and all(x.removeprefix("-").removesuffix(".0").isdigit() for x in counts)
