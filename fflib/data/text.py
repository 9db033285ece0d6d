"""Prose as a data set: ten characters, and the next one as their label (section 6.2)."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fflib.data.parts import Part
from fflib.errors import InputError

ALPHABET = " ,.;abcdefghijklmnopqrstuvwxyz"  # Hinton's thirty symbols
CONTEXT = 10
PASSAGE = 1000  # Text with no breaks of its own is cut into pieces of about so many characters.
MAX_BYTES = 5_000_000
ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]  # those in which editors and spreadsheets save


def decoded(content: bytes) -> str:
    """The text of a file, with its lines ended alike."""
    from charset_normalizer import from_bytes  # The book's own data sets do without it.

    best = from_bytes(content, cp_isolation=ENCODINGS, threshold=10).best()
    if best is None or "\0" in (text := str(best)):
        raise InputError('the file is not text of a known kind; save it as UTF-8, or "CSV UTF-8"')
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_prose(path: Path) -> bool:
    """Whether a file is mostly letters, in lines that no separator cuts into equal columns."""
    with path.open("rb") as file:
        head = file.read(100_000).replace(b"\0", b"")
    lines = list(filter(None, map(bytes.strip, head.splitlines())))
    counts = [Counter(line.count(mark) or None for line in lines) for mark in b",;\t| "]
    regular = any(n > max(2, 0.8 * len(lines)) for each in counts for k, n in each.items() if k)
    return not regular and len(re.findall(b"[A-Za-z]", head)) > 0.6 * len(head)


def read_prose(path: Path) -> dict[str, list[str]]:
    """Passages in the alphabet. Of every ten, eight train, one validates and one tests."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"the text is past the limit of {MAX_BYTES:,} bytes")
    # Leave out Project Gutenberg's own notices, and the essays that follow the fables.
    text = re.split(r"\*\*\* ?START OF .*", decoded(path.read_bytes()))[-1]
    text = re.split(r"\*\*\* ?END OF |End of .*Project Gutenberg|\nLIFE OF AESOP\n", text)[0]
    passages = []
    for piece in re.split(r"\n{4,}", unicodedata.normalize("NFKD", text).lower()):
        words = re.sub(r"[^a-z,.;\s]", "", re.sub("--|[–—]", " ", piece))
        plain = " ".join(words.split())
        size = PASSAGE if len(plain) > 3 * PASSAGE else 3 * PASSAGE
        passages += [plain[start : start + size] for start in range(0, len(plain), size)]
    if len(passages := [each for each in passages if len(each) > 2 * CONTEXT]) < 10:
        raise InputError(f"a text needs at least {10 * PASSAGE:,} characters in Latin letters")
    train = [each for i, each in enumerate(passages) if i % 10 not in (4, 9)]
    return {"train": train, "validation": passages[4::10], "test": passages[9::10]}


def windows(passages: list[str]) -> np.ndarray:
    """Every stretch of eleven characters, as places in the alphabet."""
    symbols = [np.array(list(map(ALPHABET.index, each))) for each in passages]
    return np.concatenate([sliding_window_view(each, CONTEXT + 1) for each in symbols])


def as_examples(passages: list[str]) -> Part:
    """Each context is a picture, with a row for each character and a column for each symbol."""
    rows = windows(passages)
    contexts = np.eye(len(ALPHABET), dtype=np.uint8)[rows[:, :-1]]
    return Part(contexts, [ALPHABET[i] for i in rows[:, -1]], notes=["Label: the next character"])
