"""A CSV or TSV table of examples, one to a row, read with Python's `csv`."""

import csv
import re
import warnings
from array import array
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np

from fflib.data.table_cells import decimal_mark, numbers, typed_labels
from fflib.data.table_layout import Layout, column_name, find_layout
from fflib.data.values import MAX_IMAGE, MAX_VALUES, require_few, require_size
from fflib.errors import InputError

SAVE_AS = 'save it as "CSV UTF-8"'


def read_table(
    file: TextIO, size: int, label: str | None
) -> tuple[np.ndarray, list[Any], list[str]]:
    """The features, the labels and the features' names, from a file of `size` bytes."""
    lines = iter(partial(file.readline, 30 * MAX_IMAGE), "")
    try:
        first = first_lines(lines)
        separator = separator_of(first)
        reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)
        top = [[cell.strip() for cell in row] for row in reader(first)]
        width = max(map(len, top))
        top = [row + [""] * (width - len(row)) for row in top]
        layout = find_layout(top, label)
        refuse_if_too_long(len(first) * size // sum(map(len, first)), len(layout.features))
        columns = list(zip(*filter(any, top[layout.start :])))
        decimal = decimal_mark(
            {column_name(layout.names, i): columns[i] for i in layout.features}, separator
        )
        features, labels = read_rows(reader(chain(first, lines)), layout, width, decimal)
    except UnicodeDecodeError:
        raise InputError(f"the text is not UTF-8; {SAVE_AS}") from None
    except csv.Error as error:
        raise InputError(f"a cell cannot be read ({error}); is a quotation mark open?") from None
    names = [layout.names[i].casefold() for i in layout.features] if layout.names else []
    return features, labels, names


def first_lines(lines: Iterator[str]) -> list[str]:
    """Enough of the table to judge its layout by."""
    first, length = [], 0
    for line in lines:
        if "\0" in line:
            raise InputError(f"the file is not UTF-8 text; {SAVE_AS}")
        if (cells := max(map(line.count, "\t;,"))) > MAX_IMAGE:
            raise InputError(f"a row of {cells:,} values is past the limit of {MAX_IMAGE:,}")
        first.append(line)
        length += len(line)
        if len(first) >= 2000 or length > (500_000 if len(first) >= 30 else 5_000_000):
            break
    if not "".join(first).strip():
        raise InputError("the table is empty")
    return first


def separator_of(lines: list[str]) -> str:
    """The comma comes last, since it may be a decimal mark."""
    if stated := re.match(r'"?sep=([\t;,|])', lines[0], re.IGNORECASE):
        return stated[1]
    bare = [re.sub('"[^"]*"', "", line).strip() for line in lines if line.strip()]
    return next((mark for mark in "\t;" if 2 * sum(mark in x for x in bare) > len(bare)), ",")


def refuse_if_too_long(rows: int, features: int) -> None:
    """The rows are estimated from the file's size, so a near miss is left to the exact count."""
    if rows * features > 1.2 * MAX_VALUES:
        raise InputError(
            f"about {rows:,} rows of {features:,} values are past the limit of {MAX_VALUES:,}"
        )


def read_rows(
    rows: Iterator[list[str]], layout: Layout, width: int, decimal: str
) -> tuple[np.ndarray, list[Any]]:
    values: Any = array("f")
    codes, classes = array("i"), dict[str, int]()
    for place, row in islice(enumerate(rows, start=1), layout.start, None):
        row += [""] * (width - len(row))
        name = row[layout.label].strip()
        if not name and not "".join(row).strip():
            continue
        for column in chain(layout.blank, range(width, len(row))):
            if row[column].strip():
                raise bad_cell(place, column, row, layout, "which lies outside the table")
        if not name or "\n" in name:
            raise bad_cell(place, layout.label, row, layout, "where a label should be")
        found = numbers(decimal, [row[i] for i in layout.features])
        try:
            values.fromlist(found)
        except TypeError:
            column = layout.features[found.index(None)]
            wanted = f"where a number such as 1{decimal}5 should be"
            raise bad_cell(place, column, row, layout, wanted) from None
        codes.append(classes.setdefault(name, len(classes)))
        require_few(len(classes))
        require_size(len(codes), len(layout.features))
    typed = typed_labels(list(classes), decimal)
    labels = [typed[code] for code in codes]
    [(rarest, count)] = Counter(labels).most_common()[-1:]
    if count == 1 and len(labels) > 20 * len(classes):
        warnings.warn(f"only one row has the label {rarest!r}; is it a class?", stacklevel=2)
    return np.frombuffer(values, np.float32).reshape(len(labels), -1), labels


def bad_cell(place: int, column: int, row: list[str], layout: Layout, cause: str) -> InputError:
    cell = row[column].strip()
    content = f"has {cell[:40]!r}" if cell else "is empty"
    return InputError(f"row {place}, {column_name(layout.names, column)} {content}, {cause}")
