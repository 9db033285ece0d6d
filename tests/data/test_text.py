"""Prose as a data set."""

import pytest
import torch

import fflib
from fflib.data.sources import BUNDLED
from fflib.data.text import ALPHABET, is_prose, read_prose

PROSE = BUNDLED["book"].read_text("utf-8")[:15_000]


def spelt(split, i):
    context = "".join(ALPHABET[each] for each in split.images[i].argmax(dim=1))
    return context + split.classes[split.labels[i]]


def test_an_example_is_ten_characters_and_the_next():
    data = fflib.dataset("book")
    assert (data.shape, "".join(data.classes)) == ((10, 30), ALPHABET)
    assert [spelt(data.train, i) for i in (0, 1)] == ["how can a m", "ow can a ma"]
    passages = read_prose(BUNDLED["book"])
    assert not {*passages["train"]} & {*passages["validation"], *passages["test"]}


@pytest.mark.parametrize(
    "content",
    [
        PROSE.upper().replace("\n", "\r\n").encode("utf-16"),
        PROSE.replace("e", "é").replace("'", "’").encode("utf-8-sig"),
        PROSE.replace("\n", " ").encode(),
        f"Notice\n*** START OF THIS BOOK ***\n{PROSE}\n*** END OF THIS BOOK ***\nLicence".encode(),
    ],
    ids=["UTF-16", "accents", "one line", "Gutenberg"],
)
def test_a_text_as_it_is_really_saved_is_the_same(content, tmp_path):
    (tmp_path / "clean.txt").write_text(PROSE, "utf-8")
    (tmp_path / "saved.txt").write_bytes(content)
    clean, saved = (fflib.dataset(tmp_path / name).test for name in ("clean.txt", "saved.txt"))
    assert torch.equal(clean.images, saved.images) and torch.equal(clean.labels, saved.labels)


@pytest.mark.parametrize("separator", ",;\t| ")
def test_a_table_of_words_is_not_prose(separator, tmp_path):
    rows = [["outlook", "humidity", "play"], *[["sunny", "high", "no"], ["rain", "low", "yes"]] * 9]
    (tmp_path / "table.txt").write_text("\n".join(map(separator.join, rows)))
    assert not is_prose(tmp_path / "table.txt")


@pytest.mark.parametrize(("copies", "cause"), [(0.1, "at least 10,000"), (400, "past the limit")])
def test_too_little_or_too_much_is_refused(copies, cause, tmp_path):
    (tmp_path / "text.txt").write_text((PROSE * 400)[: int(copies * len(PROSE))], "utf-8")
    with pytest.raises(fflib.InputError, match=cause):
        fflib.dataset(tmp_path / "text.txt")
