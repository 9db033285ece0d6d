"""A table of examples, one to a row: a text file, a workbook or a data frame. pandas reads it."""

import csv
import gzip
import io
import re
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from fflib.data.columns import Columns, read_columns
from fflib.data.parts import Part
from fflib.data.table_cells import GAPS, decimal_mark, typed_labels
from fflib.data.table_layout import find_header, find_label
from fflib.data.text import decoded
from fflib.data.values import MAX_IMAGE, MAX_VALUES, require_few
from fflib.errors import InputError

MAX_WORKBOOK = 1_000_000_000  # bytes, unpacked


def read_table(source: Any, label: str | None, like: Columns | None) -> Part:
    """The source is a path or a data frame."""
    if not isinstance(source, Path):
        names = [str(name).strip() for name in source.columns]
        place = find_label(first_rows(source), names, label)
        return as_part(
            source, names if source.columns.inferred_type == "string" else [], place, like
        )
    if source.suffix.lower() == ".xlsx":
        return read_workbook(source, label, like)
    return read_text(content_of(source), label, like)


def first_rows(frame: pd.DataFrame) -> list[list[str]]:
    top = frame.head(max(30, min(2000, 100_000 // max(1, frame.shape[1])))).astype(object)
    if not top.notna().any(axis=None):
        raise InputError("the table is empty")
    return [[str(cell).strip() for cell in row] for row in top.where(top.notna(), "").to_numpy()]


def read_workbook(path: Path, label: str | None, like: Columns | None) -> Part:
    with ZipFile(path) as archive:
        if sum(each.file_size for each in archive.infolist()) > MAX_WORKBOOK:
            raise InputError(f"the workbook is past the limit of {MAX_WORKBOOK:,} bytes, unpacked")
    options = {"header": None, "dtype": object, "keep_default_na": False, "na_values": [""]}
    sheet = pd.read_excel(path, engine="openpyxl", **options)
    names, start = find_header(top := first_rows(sheet), label)
    sheet.index += 1
    return as_part(sheet.iloc[start:], names, find_label(top[start:], names, label), like)


def content_of(path: Path) -> bytes:
    """The text as UTF-8, unless its beginning and its size show that it is past a limit."""
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
        head = file.read(1_000_000)
        head += file.readline(30 * MAX_IMAGE) if b"\n" not in head else b""
        size = path.stat().st_size * len(head) // max(1, raw.tell())  # when it is unpacked
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head  # whole rows
        cells = max(map(head.count, b",;\t|")) or len(head.split())
        if (width := cells // max(1, *map(head.count, b"\r\n"))) > MAX_IMAGE:
            raise InputError(f"a row of {width:,} values is past the limit of {MAX_IMAGE:,}")
        if (estimate := cells * size // max(1, len(head))) > 1.2 * MAX_VALUES:
            raise InputError(f"about {estimate:,} values are past the limit of {MAX_VALUES:,}")
        file.seek(0)
        return decoded(file.read()).encode()


def read_text(content: bytes, label: str | None, like: Columns | None) -> Part:
    most = max(30, min(2000, content.count(b"\n", 0, 500_000) + 1))
    lines = [line.decode() for line in islice(io.BytesIO(content), most)]
    if not re.search(r'[^\s,;|"]', "".join(lines)):
        raise InputError("the table is empty")
    separator = separator_of(lines)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    top = [[cell.strip() for cell in row] for row in csv.reader(lines, **dialect)]
    width = max(map(len, top))
    top = [row + [""] * (width - len(row)) for row in top]
    names, start = find_header(top, label)
    if not any(map(any, top[start:])):
        raise InputError("there are no rows below the header")
    place = find_label(top[start:], names, label)
    features = [i for i in range(width) if i != place]

    def parse(**options: Any) -> pd.DataFrame:
        options |= {"header": None, "names": range(width), "skiprows": start, **dialect}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(io.BytesIO(content), skip_blank_lines=False, **options)

    def mark_in(columns: Any) -> str | None:
        return decimal_mark({names[i] if names else i + 1: columns[i] for i in features}, separator)

    decimal, rest = mark_in(list(zip(*top[start:]))), len("".join(lines).encode())
    if decimal is None and max(content.find(mark, rest) for mark in b".,") >= 0:
        cells = parse(dtype=str, na_filter=False)  # The first fraction comes late.
        decimal = mark_in([cells[i].str.strip().unique() for i in range(width)])
    gaps = dict.fromkeys(features, GAPS) | {place: ("",)}
    frame = parse(decimal=decimal or ".", dtype={place: str}, keep_default_na=False, na_values=gaps)
    frame.index += start + 1
    return as_part(frame, names, place, like, decimal or ".")


def separator_of(lines: list[str]) -> str:
    """The comma comes late, since it may be a decimal mark, and the space comes last."""
    if stated := re.match(r'"?sep=([\t;,|])', lines[0], re.IGNORECASE):
        return stated[1]
    bare = [re.sub('"[^"]*"', "x", line).strip(" \n") for line in lines if line.strip()]
    common = [mark for mark in "\t;,| " if 2 * sum(mark in x for x in bare) > len(bare)]
    # Bars may part numbers that have decimal commas, or stand in the words of a single column.
    barred = "|" in common and "|" in bare[0] and "," not in bare[0]
    return "|" if barred else next(iter(common), ",")


def as_part(
    frame: pd.DataFrame, names: list[str], place: int, like: Columns | None, decimal: str = "."
) -> Part:
    """The frame's index numbers the rows for any message."""
    used = frame.notna().any().to_numpy()
    features = [i for i in range(frame.shape[1]) if i != place and (used[i] or any(names[i:][:1]))]
    for i in features[1:] if names else ():  # Only an index goes without a heading.
        if not names[i]:
            row, cell = next(iter(frame.iloc[:, i].dropna().items()))
            raise InputError(
                f"row {row}, column {i + 1} has {cell!r}, which lies outside the table"
            )
    if names:
        [(name, count)] = Counter(names[i].casefold() for i in [place, *features]).most_common(1)
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}; give each a name of its own")
    which, cells = frame.iloc[:, place].factorize()
    require_few(len(cells))
    texts = [str(cell).strip() for cell in cells]
    if broken := [i for i, text in enumerate(texts) if "\n" in text]:
        row = frame.index[which == broken[0]][0]
        raise InputError(f"row {row} has a label of several lines; is a quotation mark open?")
    written = list(filter(None, texts))
    typed = dict(zip(written, typed_labels(written, decimal)))
    labelled = pd.Series([*map(bool, texts), False]).to_numpy()[which]
    labels = [typed[texts[i]] for i in which[labelled]]
    unlabelled = frame[~labelled].notna().any(axis=1)
    frame = frame.iloc[:, features] if labelled.all() else frame.iloc[labelled, features]
    frame = frame.set_axis([names[i] if names else i + 1 for i in features], axis=1)
    values, columns, categories, notes = read_columns(frame, like, labels, decimal)
    notes.insert(0, f"Label: {names[place]!r}" if names else f"Label: column {place + 1}")
    if rows := unlabelled.index[unlabelled].tolist():
        notes.append(f"Left out for want of a label: {len(rows)} rows, from row {rows[0]}")
    label = names[place] if names else str(place + 1)
    return Part(values, labels, columns, categories, notes=notes, label=label)
