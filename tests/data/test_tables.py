import csv
import gzip
import io
import random
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import StandardScaler

import fflib

NAMES = ["length", "mass", "count", "label"]
KINDS = ["NA", "01", "a, b"]
RANDOM = np.random.default_rng(0)
ROWS = [
    [round(RANDOM.normal(i % 3), 2), round(RANDOM.uniform(500, 2e6), 1), i * 37 % 11, KINDS[i % 3]]
    for i in range(42)
]


def text(rows=ROWS, names=NAMES, cell=str, **dialect):
    file = io.StringIO()
    lines = [[x if isinstance(x, str) else cell(x) for x in row] for row in rows]
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows([names] * bool(names) + lines)
    return file.getvalue()


def german(x):
    return f"{x:,}".translate(str.maketrans(",.", ".,"))


def with_first(name, values, **options):
    return text([[x, *row] for x, row in zip(values, ROWS)], [name, *NAMES], **options)


def each_line(form, content=None):
    return "".join(form.format(line) for line in (content or text()).splitlines())


@pytest.fixture
def read(tmp_path):
    def read(content, label=None, name="my table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return fflib.dataset(tmp_path / name, label)

    return read


def splits(data):
    return [data.train, data.validation, data.test]


def assert_same(data, expected):
    assert data.classes == expected.classes
    for ours, theirs in zip(splits(data), splits(expected)):
        assert all(map(torch.equal, ours, theirs))


def test_features_are_standardised_by_the_training_rows_alone(read):
    data, table = read(text()), np.array([row[:3] for row in ROWS])
    train, test = (table[data.rows[name]] for name in ("train", "test"))
    assert data.classes == ("01", "NA", "a, b") and data.shape == (3,)
    assert np.allclose(data.test.images, test)
    inputs = fflib.Run("thesis", data, widths=[4]).model.prepare(data.test.images)
    assert np.allclose(inputs, StandardScaler().fit(train).transform(test), atol=1e-5)
    assert sorted(torch.cat(list(data.rows.values())).tolist()) == list(range(42))


SAVED = {
    "tabs": text(delimiter="\t"),
    "semicolons": text(delimiter=";"),
    "decimal commas": text(delimiter=";", cell=lambda x: str(x).replace(".", ",")),
    "quoted decimal commas": text(cell=lambda x: str(x).replace(".", ",")),
    "thousands": text(cell="{:,}".format),
    "German thousands": text(delimiter="\t", cell=german),
    "French thousands": text(delimiter=";", cell=lambda x: german(x).replace(".", "\u202f")),
    "exponents": text(cell="{:.9E}".format),
    "a byte-order mark and CRLF": "\ufeff" + text(lineterminator="\r\n"),
    "CR": text(lineterminator="\r"),
    "a sep line": "\ufeffsep=;\n" + text(delimiter=";"),
    "a title": "Results of 3 May; all sites\n\n" + text(),
    "a padded title": '"Results,\nall sites",2024,,\n,,,\nClass,5b,,\n' + text(),
    "a title, and no header": "Results\n" + text(names=None),
    "empty rows": each_line("{}\n\n,,,\n  \n"),
    "empty columns": each_line(",{},,\n"),
    "a trailing tab": each_line("{}\t\n", text(delimiter="\t")),
    "no last line end": text().rstrip(),
    "quotes": text(quoting=csv.QUOTE_ALL),
    "spaces": each_line(" {} \n", text(delimiter=";").replace(";", " ; ")),
    "the label first": text([[row[3], *row[:3]] for row in ROWS], ["Label", *NAMES[:3]]),
    "the label within": text([[a, k, b, c] for a, b, c, k in ROWS], ["a", " LABEL ", "b", "c"]),
    "a class": text(names=[*NAMES[:3], "Class"]),
    "words in the last column": text(names=[*NAMES[:3], "species"]),
    "numbers for names": text(names=["400", "410", "420", "label"]),
    "no header": text(names=None),
    "pandas' index": with_first("", RANDOM.permutation(42)),
    "an index saved twice": with_first("Unnamed: 0", RANDOM.permutation(42)),
    "an id": with_first("Id", RANDOM.integers(20, size=42)),
    "an id of words": with_first("sample_id", [f"S-{i}" for i in range(42)]),
    "a number with gaps": with_first("Sample number", range(1, 85, 2)),
    "remarks": with_first("remarks", ["", "", "seen in May"] * 14),
    "a date": with_first("when", [f"2024-{1 + i // 28}-{1 + i % 28}" for i in range(42)]),
    "bars": text(delimiter="|"),
    "bars and decimal commas": text(delimiter="|", cell=lambda x: str(x).replace(".", ",")),
    "cells parted by spaces": text(delimiter=" "),
    "cells lined up by spaces": text(delimiter=" ").replace(" 0", "   0"),
    "a Unicode minus": text().replace("-", "−"),
    "a row with no label": text() + "1.5,2,3,\n",
    "an index, and no header": with_first("", range(42)).partition("\n")[2],
}


@pytest.mark.parametrize("content", SAVED.values(), ids=list(SAVED))
def test_a_table_as_it_is_saved_gives_the_same_result(read, content):
    assert_same(read(content), read(text()))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_so_does_another_encoding(read, encoding):
    accented = text([*ROWS * 100, *[[1, 2, 3, "café €"]] * 2])  # The first accent comes late.
    assert_same(read(accented.encode(encoding)), read(accented))
    assert "café €" in read(accented).classes


def test_so_do_an_archive_and_a_workbook(read, tmp_path):
    assert_same(read(gzip.compress(text().encode()), name="t.CSV.gz"), read(text()))
    pd.DataFrame(ROWS, columns=NAMES).to_excel(tmp_path / "t.xlsx", startrow=2)
    assert_same(fflib.dataset(tmp_path / "t.xlsx"), read(text()))


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["2", "10", "-1"], (-1, 2, 10)),
        (["2.0", "1.000e+01", "0"], (0, 2, 10)),
        (["1", "01", "2"], ("01", "1", "2")),
        (["1.1", "1.10", "2"], ("1.1", "1.10", "2")),
        (["None", "nan", "target"], ("None", "nan", "target")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["a", "A", "b"], ("A", "a", "b")),
    ],
)
def test_labels_stay_as_they_are_written(read, written, classes):
    found = read(text([[*row[:3], written[i % 3]] for i, row in enumerate(ROWS)])).classes
    assert found == classes and type(found[0]) is type(classes[0])


def test_the_label_may_be_named_or_numbered(read):
    rows = [[a, i % 3, c % 2, b] for i, (a, b, c, _) in enumerate(ROWS)]
    expected = read(text(rows, ["a", "label", "b", "c"]))
    with pytest.raises(fflib.InputError, match=r"unclear.*'Grade'.*label=NAME.*--label NAME"):
        read(text(rows, ["a", "Grade", "b", "c"]))
    with pytest.raises(fflib.InputError, match=r"no column is named 'mark'.*'Grade'"):
        read(text(rows, ["a", "Grade", "b", "c"]), "mark")
    with pytest.raises(fflib.InputError, match=r"no header.*--label NUMBER"):
        read(text(rows, None))
    assert_same(read(text(rows, ["a", "Grade", "class", "c"]), "grade"), expected)
    assert_same(read(text(rows, None), "2"), expected)
    assert_same(fflib.dataset(pd.DataFrame(rows), label=1), expected)


def spoilt(row, column, cell, **options):
    rows = [list(each) for each in ROWS]
    rows[row][column : column + 1] = [cell]
    return text(rows, **options)


BAD = {
    r"row 2, column 'mass' has '12 kg'": spoilt(0, 1, "12 kg"),
    r"row 1, column 2 has 'x'": spoilt(0, 1, "x", names=None),
    r"row 11, column 'count' has '1_2'": "Title\n\n" + spoilt(7, 2, "1_2"),
    r"row 9, column 'count' has 'inf'": spoilt(7, 2, "inf"),
    r"row 9, column 'count' has '1,5', where a number such as 1\.5": spoilt(7, 2, "1,5"),
    r"row 9, column 5 has 'a note'": spoilt(7, 4, "a note"),
    r"row 44, column 'length' has 'length'": text() + text(),
    r"EOF inside string": text() + '1,2,3,"open\n1,2,3,NA\n',
    r"row 44 has a label of several lines": text() + '1,2,3,"open\n1,2,3,"\n',
    r"4 fields in line 2102, saw 5": text(ROWS * 50) + "1,5,2,3,NA\n",
    "unclear which of 'outcome', 'dose', 'site'": text(
        [[i % 2, row[0], "NSW"[i % 3]] for i, row in enumerate(ROWS)], ["outcome", "dose", "site"]
    ),
    "'1,234', whose mark may be": "x;label\n1,234;a\n987;b\n" + "5;a\n7;b\n" * 9,
    "'1.234', whose mark may be": "x\tlabel\n1.234\ta\n987\tb\n" + "5\ta\n7\tb\n" * 9,
    "2 columns are named 'label'": text(names=["Label", *NAMES[1:]]),
    "unclear which of 'x', 'y', 'z'": text([row[:3] for row in ROWS], list("xyz")),
    "unclear which column": text([[i % 2, row[0], i // 40] for i, row in enumerate(ROWS)], None),
    "no label occurs twice": text([row[:2] for row in ROWS], ["a", "label"]),
    "no column of features": "label\n1\n2\n1\n2\n",
    "no rows below the header": "a,b,label\n",
    "is empty$": "\n\n",
    "not text of a known kind; save it as UTF-8": text().encode("utf-16-le"),
    "20,000 classes are past": "x,label\n" + "".join(f"{i % 7},{i}x\n" for i in range(20_000)),
    "4,000,001 values is past the limit": "0," * 4_000_001,
}


@pytest.mark.parametrize("cause", BAD)
def test_a_fault_is_named(read, cause):
    with pytest.raises(fflib.InputError, match=f"my table.csv.*({cause})"):
        read(BAD[cause])


def test_a_workbook_a_row_of_totals_and_a_slip_in_the_call_are_named(read):
    with pytest.raises(fflib.InputError, match=r"book.xlsx, the data is damaged"):
        read(b"PK\3\4", name="book.xlsx")
    totalled = read(text([*ROWS, *ROWS, [80, 9e7, 400, "Total"]]))
    assert "Classes with one example: 'Total'" in str(totalled)
    with pytest.raises(fflib.InputError, match=r"dataset\(\(images, labels\)\)"):
        fflib.dataset(np.zeros((4, 3)), [0, 1, 0, 1])


def test_a_table_past_the_limit_is_refused_from_its_first_rows(tmp_path):
    with (tmp_path / "huge.csv").open("w") as file:
        file.write("label,a,b,c\n" + "1,0,5,9\n2,4,1,7\n" * 2000)
        file.truncate(8 * 10**9)  # The rest takes no room on the disk.
    tracemalloc.start()
    try:
        with pytest.raises(fflib.InputError, match="values are past the limit"):
            fflib.dataset(tmp_path / "huge.csv")
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


@pytest.mark.filterwarnings("ignore")
def test_any_text_gives_data_or_one_line(read):
    draw, accepted = random.Random(0), 0
    for _ in range(300):
        content = draw.choice(list(SAVED.values()))[: draw.choice([40, 200, 9999])]
        for _ in range(draw.randint(0, 3)):
            at = draw.randrange(len(content) + 1)
            content = content[:at] + draw.choice(',;\t\n"x.²0') + content[at + draw.randint(0, 3) :]
        try:
            accepted += bool(read(content).train.preprocessor.inputs.high < 100)
        except fflib.InputError as error:
            assert "\n" not in str(error)
    assert 50 < accepted < 250


@pytest.mark.parametrize("header", ["Kaggle's", "pandas'", None])
def test_a_table_of_pixels_gives_the_images(read, digits, header):
    images, labels = (x[:150] for x in digits.train)
    table = torch.cat([labels[:, None], (images.flatten(1) * 255).round().long()], dim=1).tolist()
    names = {"Kaggle's": ["label", *(f"pixel{i}" for i in range(784))], "pandas'": [*range(785)]}
    data = read(text(table, names.get(header)), "0" if header == "pandas'" else None)
    assert data.classes == tuple(range(10))
    assert torch.equal(data.test.images, images[data.rows["test"]])
    if header == "Kaggle's":
        model = fflib.Run("thesis", data, widths=[9]).model
        model.readout.data.normal_(generator=torch.Generator().manual_seed(0))
        mirrored = read(text([row[::-1] for row in table], names[header][::-1]))
        assert torch.equal(model.scores(mirrored.test), model.scores(images[mirrored.rows["test"]]))


@pytest.mark.parametrize("width", [1, 4, 16, 64])
def test_whole_numbers_in_a_square_number_of_columns_need_not_be_pixels(read, width):
    counts = np.random.default_rng(0).integers(1, 6, size=(42, width))
    counts[:, 0] *= 50
    data = read(text([[*x, row[3]] for x, row in zip(counts, ROWS)], None))
    assert data.shape == (width,)
    inputs = data.train.preprocessor.transform(data.train.images)
    assert torch.allclose(inputs.std(dim=0, correction=0), torch.ones(width))


def frame_of(load):
    found = load(as_frame=True)
    return found.data.assign(label=found.target_names[found.target])


SMALL = {"widths": [50, 50], "epochs": 20, "batch_size": 10}


@pytest.mark.parametrize("features", [2, 4])
def test_a_sorted_table_with_fewer_features_than_the_overlay_needs_trains(tiny, features):
    iris = frame_of(load_iris).iloc[:, 4 - features :]
    model = tiny(data=iris, **SMALL).model
    assert (model.predict(iris) == iris["label"]).mean() > 0.85


@pytest.fixture(scope="module")
def wine(tmp_path_factory, tiny):
    """A model of half of the wines, opened from its file; and the other half."""
    folder, table = tmp_path_factory.mktemp("wine"), frame_of(load_wine)
    table[::2].to_csv(folder / "wine.csv")
    tiny(data=folder / "wine.csv", out=folder / "run", **SMALL)
    return fflib.load(folder / "run/model.safetensors"), table[1::2]


def test_a_model_takes_new_rows_as_they_stand_in_the_table(wine):
    model, others = wine
    answers, rows = model.predict(others.iloc[:, ::-1]), others.iloc[:, :-1].to_numpy()
    assert (answers == others["label"]).mean() > 0.9
    assert np.array_equal(model.predict(rows), answers)
    assert np.array_equal(model.predict(torch.tensor(rows)), answers)
    assert torch.equal(model(torch.tensor(rows).float()), model.scores(rows))
    assert torch.equal(model.scores(others.iloc[3, ::-1]), model.scores(rows[3]))
    wrong = 100 * (answers != others["label"]).mean()
    for form in (rows, torch.tensor(rows), others):
        assert fflib.evaluate(model, (form, others["label"]))["test_error"] == pytest.approx(wrong)
    assert model.predict(rows[-1].tolist()) == answers[-1]
    assert torch.equal(model.goodness(rows), model.goodness(others))
    with pytest.raises(fflib.InputError, match="had a column 'proline'"):
        model.predict(others.drop(columns="proline"))
    with pytest.raises(fflib.InputError, match="rows of 13 values"):
        model.predict(rows[:, :12])


def test_a_model_reads_another_file_by_its_own_columns_and_scale(wine, tiny, tmp_path):
    model, others = wine
    others = others[others["label"] != "class_0"]  # So this file has other means, and classes.
    others.iloc[:, ::-1].rename(columns=str.upper).to_csv(tmp_path / "more.tsv", sep="\t")
    data = fflib.dataset(tmp_path / "more.tsv")
    wrong = (model.predict(others) != others["label"]).mean()
    for source in (data, tmp_path / "more.tsv"):
        result = fflib.evaluate(model, source)
        assert result["test_error"] == pytest.approx(100 * wrong)
        assert result["examples"] == {"test": len(others), "trained on": 0}
    assert model.error(data.train) < 15
    further = tiny(data=wine[1].iloc[:, ::-1], model=model, widths=[50, 50], rate=0, epochs=1).model
    assert torch.equal(further.embed(others), model.embed(others))


def test_a_test_table_is_used_whole_and_matched_by_name(tmp_path):
    (tmp_path / "wine_train.csv").write_text(text())
    (tmp_path / "wine_test.csv").write_text(text([row[::-1] for row in ROWS[3:12]], NAMES[::-1]))
    data = fflib.dataset(tmp_path)
    assert len(data.train.labels) + len(data.validation.labels) == 42
    assert np.allclose(data.test.images, [row[:3] for row in ROWS[3:12]])
    assert_same(fflib.dataset(tmp_path / "wine_train.csv", test=tmp_path / "wine_test.csv"), data)


def test_a_competitions_test_table_has_no_labels_and_is_passed_over(read, tmp_path):
    expected = read(text(), name="train.csv")
    (tmp_path / "test.csv").write_text(text([row[:3] for row in ROWS], NAMES[:3]))
    (tmp_path / "sample_submission.csv").write_text("id,label\n1,NA\n")
    for label in (None, "label"):
        assert_same(data := fflib.dataset(tmp_path, label), expected)
        assert "no labels: the test table" in str(data)


TABLES = Path(__file__).with_name("tables")


@pytest.mark.parametrize("name", ["windows-1252", "labels-typed-three-ways", "missing-as-9999"])
def test_irises_as_they_were_typed_are_learned_as_the_clean_ones(name, tiny):
    run = tiny(data=TABLES / f"{name}.csv", **SMALL)
    assert len(run.data.classes) == 3 and run.model.error(run.data.train) < 10
    clean = fflib.dataset(frame_of(load_iris)).train.preprocessor
    assert run.model.preprocessor.spread == pytest.approx(clean.spread, rel=0.05)


def test_categories_and_gaps_are_as_in_scikit_learn_and_are_stored(tiny, tmp_path):
    frame, data = pd.read_csv(path := TABLES / "words-and-gaps.csv"), fflib.dataset(path, "yield")
    assert "Label: 'yield'" in str(data) and "Left out: 'remarks' (free text)" in str(data)
    fflib.save(tiny(data=data, **SMALL).model, tmp_path / "model")
    model, numbers = fflib.load(tmp_path / "model"), frame[["rain mm", "pH"]]
    scaled = StandardScaler().fit(numbers.iloc[data.rows["train"]]).transform(numbers)
    expected = np.hstack([np.nan_to_num(scaled), pd.get_dummies(frame["soil"])])
    assert np.allclose(model.prepare(frame), expected, atol=1e-5)
    for rows in (frame.iloc[:, 1:4].to_numpy(), frame.iloc[:, 1:4].to_numpy().tolist()):
        assert torch.equal(model.prepare(rows), model.prepare(frame))
    assert model.prepare(frame.assign(soil="peat"))[:, 2:].sum() == 0  # It was never seen.
    with pytest.raises(fflib.InputError, match="'pH' has 'acid'"):
        model.predict(frame.assign(pH="acid"))


def test_a_table_with_no_header_is_read_again_as_it_was(read, tiny):
    rows = [[i, "fm"[i % 2], *row] for i, row in enumerate(ROWS)]
    run = tiny(data=read(text(rows, None), "6"))
    assert run.data.shape == (4,)
    assert fflib.evaluate(run.model) == fflib.evaluate(run.model, run.data)


def test_a_table_may_hold_nothing_but_words(read):
    rows = [["xy"[i % 2], "pqr"[i % 3], "abcdefg"[i % 7], ["no", "yes"][i % 2]] for i in range(84)]
    assert len(read(text(rows, ["cap", "gill", "stem", "edible"]), "edible").train.labels) > 40


def test_a_row_number_is_left_out_and_a_feature_that_counts_up_is_kept():
    noise = pd.read_csv(TABLES / "noise-with-row-numbers.csv")
    for name in ("Sample number", "Messung"):
        data = fflib.dataset(noise.rename(columns={"Sample number": name}))
        assert data.shape == (3,) and f"Left out: {name!r}" in str(data)
    for name in ("day", "dose (mg)"):
        assert fflib.dataset(noise.rename(columns={"Sample number": name})).shape == (4,)
    assert fflib.dataset(pd.DataFrame(ROWS, columns=NAMES).assign(dose=range(42))).shape == (4,)


def test_large_numbers_stay_distinct(read, tiny):
    times = [[1760000000 + 2 * i, i % 2] for i in range(60)]
    model = tiny(data=read(text(times, ["time", "label"])), start=fflib.Run).model
    assert len(model.prepare([[1760000056], [1760000058]]).unique()) == 2


@pytest.mark.parametrize(("late", "value"), [("1.250", 1.25), ("1,25", 1.25), ("1.250,5", 1250.5)])
def test_the_first_fraction_may_come_late(read, late, value):
    rows = "".join(f"{i % 7};{i % 11};{i % 2}\n" for i in range(2500))
    data = read(f"a;b;label\n{rows}{late};1;1\n")
    assert value in torch.cat([split.images[:, 0] for split in splits(data)])


def test_a_small_table_gets_smaller_batches_unless_they_were_chosen():
    iris = frame_of(load_iris)
    assert fflib.Run("thesis", iris, widths=[4]).recipe.batch_size < 20
    assert fflib.Run("thesis", iris, widths=[4], batch_size=100).recipe.batch_size == 100


def test_a_stored_model_of_a_table_still_knows_its_columns():
    model = fflib.load(Path(__file__).with_name("model-2-table.safetensors"))
    iris = frame_of(load_iris)
    assert (model.predict(iris.iloc[:, ::-1]) == iris["label"]).mean() > 0.9


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "book/manual/data.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    stated = re.findall(r"print\(.*\)  # (.*)", manual)
    assert stated and capsys.readouterr().out.splitlines() == stated
