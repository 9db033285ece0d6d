import io
import shutil
import tracemalloc
from zipfile import ZipFile

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import ConcatDataset, DataLoader, Subset
from torchvision.datasets import ImageFolder
from torchvision.transforms import Compose, Grayscale, RandomRotation, ToTensor

import fflib

WORDS = ["zero", "one", "two", "train", "four", "five", "six", "séven", "eight", "nine"]


def as_bytes(split, count=None):
    return (split.images[:count] * 255).round().byte().numpy(), split.labels[:count].numpy()


def contents(*splits):
    """Each example with its label, in no order."""
    return sorted(
        (x.numpy().tobytes(), split.classes[label]) for split in splits for x, label in zip(*split)
    )


NPZ = {
    "Keras": ["x_train", "y_train", "x_test", "y_test"],
    "MedMNIST": ["train_images", "train_labels", "test_images", "test_labels"],
    "camels": ["trainX", "trainY", "testX", "testY"],
}


@pytest.mark.parametrize("names", [*NPZ.values(), None], ids=[*NPZ, "a pair of pairs"])
def test_an_archive_keeps_its_test_part(names, digits, tmp_path):
    source = as_bytes(digits.train), as_bytes(digits.test)
    if names:
        np.savez_compressed(tmp_path / "d.npz", **dict(zip(names, [*source[0], *source[1]])))
    data = fflib.dataset(tmp_path / "d.npz" if names else source)
    assert all(map(torch.equal, data.test, digits.test))
    assert contents(data.train, data.validation) == contents(digits.train)
    assert (data.validation.labels.bincount() - digits.train.labels.bincount() / 7).abs().max() < 1


def test_an_archive_with_one_part_is_split_three_ways(digits, tmp_path):
    images, labels = as_bytes(digits.train)
    np.savez(tmp_path / "a.npz", images.reshape(600, -1), np.eye(10)[labels])
    np.savez(tmp_path / "b.npz", X=images, Digit=labels, notes=np.array([{}]))
    data = fflib.dataset(tmp_path / "a.npz")
    assert contents(data.train, data.validation, data.test) == contents(digits.train)
    assert all(map(torch.equal, fflib.dataset(tmp_path / "b.npz", "digit").test, data.test))
    with pytest.raises(fflib.InputError, match=r"among X, Digit, notes.*--label"):
        fflib.dataset(tmp_path / "b.npz")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


def declaring(path, shape, kind="|u1"):
    header = io.BytesIO()
    facts = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, facts)
    with ZipFile(path, "w") as archive:
        for name in ("x.npy", "y.npy"):
            archive.writestr(name, header.getvalue())


ARCHIVES = {
    "never unpickled": lambda path: np.savez(path, x=np.eye(2), y=np.array([Trap()] * 2)),
    "3,000,000 images of 784 values are past": lambda path: declaring(path, (3_000_000, 28, 28)),
    "past the limit": lambda path: declaring(path, (10**6,), "<U100000"),
    "cut short": lambda path: declaring(path, (1_000_000, 28, 28)),
    "damaged": lambda path: path.write_bytes(b"\x80\x04a pickle"),
    "the test images": lambda path: np.savez(path, x=np.eye(2), y=[0, 1], x_test=np.eye(2)),
    "an example to a row": lambda path: np.savez(path, x=3, y=4),
    "NaN": lambda path: np.savez(path, x=np.full((8, 3), np.nan), y=[0, 1] * 4),
}


@pytest.mark.parametrize("cause", ARCHIVES)
def test_a_bad_archive_is_refused_before_it_is_read(cause, tmp_path):
    ARCHIVES[cause](tmp_path / "bad.npz")
    tracemalloc.start()
    try:
        with pytest.raises(fflib.InputError, match=f"bad.npz.*{cause}"):
            fflib.dataset(tmp_path / "bad.npz")
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def write(folder, images, labels, names=WORDS):
    for i, (image, label) in enumerate(zip(images, labels)):
        (folder / names[label]).mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(image).convert("RGB" if i % 2 or image.ndim == 3 else "L")
        picture.save(folder / names[label] / f"{i:03}.{'PNG' if i % 3 else 'bmp'}")
    return folder


def litter(folder):
    for each in [folder, *(x for x in folder.rglob("*") if x.is_dir())]:
        for name in (".DS_Store", "._000.png", "Thumbs.db", "desktop.ini", "Icon\r", "notes.txt"):
            (each / name).write_bytes(b"\0\5")
    for name in ("__MACOSX/one", ".ipynb_checkpoints"):
        (folder / name).mkdir(parents=True)
        (folder / name / "0.png").write_bytes(b"\0\5")


def in_words(split, count):
    return fflib.dataset((split.images[:count], np.array(WORDS)[split.labels[:count]])).train


def test_class_folders_give_their_pictures_under_their_names(digits, tmp_path):
    write(tmp_path / "unzipped", *as_bytes(digits.train, 100))
    litter(tmp_path)
    data = fflib.dataset(tmp_path)
    assert data.shape == (28, 28) and data.classes == tuple(sorted(WORDS))
    assert contents(data.train, data.validation, data.test) == contents(in_words(digits.train, 100))
    assert len(data.test.labels.unique()) == len(data.validation.labels.unique()) == 10


def test_train_and_test_folders_are_matched_by_name(digits, tiny, tmp_path):
    write(tmp_path / "Training", *as_bytes(digits.train, 200))
    write(tmp_path / "test", *as_bytes(digits.test, 30))
    shutil.rmtree(tmp_path / "test/four")
    litter(tmp_path)
    run = tiny(data=tmp_path, batch_size=10, epochs=1)  # It would warn if they came sorted.
    expected = [each for each in contents(in_words(digits.test, 30)) if each[1] != "four"]
    assert contents(run.data.test) == expected
    assert set(run.model.predict(run.data.test.images)) <= set(WORDS)


def test_colour_is_kept_and_pictures_of_other_sizes_are_scaled(tmp_path):
    colours = np.uint8([[200, 0, 50], [0, 100, 0], [90, 90, 90]])
    labels = [0, 1, 2] * 4
    write(tmp_path / "one", [np.tile(colours[i], (6, 9, 1)) for i in labels], labels)
    Image.new("L", (50, 40), 90).save(tmp_path / "one/two/large.jpg")
    with pytest.warns(UserWarning, match="1 were scaled to 9 x 6"):
        data = fflib.dataset(tmp_path / "one")
    expected = colours[[WORDS.index(data.classes[i]) for i in data.train.labels]] / 255
    assert data.shape == (3, 6, 9) and np.allclose(data.train.images, expected[..., None, None])
    write(tmp_path / "all", [np.tile(colours[i % 3], (9 + i, 9, 1)) for i in range(12)], labels)
    with pytest.warns(UserWarning, match="12 were scaled to 32 x 32"):
        fflib.dataset(tmp_path / "all")


def test_a_bad_folder_is_named(digits, tmp_path):
    write(tmp_path / "flat", *as_bytes(digits.train, 4), names=["train"] * 4 + ["test"] * 6)
    with pytest.raises(fflib.InputError, match="no folder of pictures for each class"):
        fflib.dataset(tmp_path / "flat")
    (write(tmp_path / "broken", *as_bytes(digits.train, 30)) / "one/x.png").write_text("<html>")
    with pytest.raises(fflib.InputError, match=r"x\.png is not a picture"):
        fflib.dataset(tmp_path / "broken")
    for name in "ab":
        (tmp_path / "large" / name).mkdir(parents=True)
        Image.new("1", (2100, 2100)).save(tmp_path / "large" / name / "0.png")
    with pytest.raises(fflib.InputError, match="4,410,000 values is past the limit"):
        fflib.dataset(tmp_path / "large")


GREY = Compose([Grayscale(), ToTensor()])


@pytest.fixture(scope="module")
def image_folders(tmp_path_factory, digits):
    """A whole one, and one that lacks the folder that torchvision would number 0."""
    root = tmp_path_factory.mktemp("words")
    for name in ("whole", "lacking"):
        write(root / name, *as_bytes(digits.train, 150))
    shutil.rmtree(root / "lacking/eight")
    return [ImageFolder(root / name, GREY) for name in ("whole", "lacking")]


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: DataLoader(Subset(x, range(len(x))), 32)])
def test_an_image_folder_that_lacks_a_class_is_matched_by_name(image_folders, wrap):
    whole, lacking = image_folders
    data = fflib.dataset(wrap(whole), test=wrap(lacking))
    assert data.train.labels.tolist() == whole.targets
    names = [whole.classes[label] for label in data.test.labels]
    assert names == [lacking.classes[label] for label in lacking.targets]


def test_a_saved_model_matches_folders_by_name(image_folders, tiny, tmp_path):
    whole, lacking = image_folders
    settings = {"widths": [60, 60], "epochs": 8, "batch_size": 10, "shuffle": True}
    for source in (whole, whole.root):
        fflib.save(tiny(data=source, **settings).model, tmp_path / "model")
        model = fflib.load(tmp_path / "model")
        names = np.array(whole.classes)[model.scores(lacking).argmax(dim=1)]
        wrong = 100 * np.mean(names != np.array(lacking.classes)[lacking.targets])
        assert model.error(fflib.dataset(lacking).train) == pytest.approx(wrong) and wrong < 60
        assert model.error(fflib.dataset(lacking.root).train) < 60
    with pytest.raises(fflib.InputError, match="different folders"):
        fflib.dataset(ConcatDataset(image_folders))


def test_folders_named_1_to_9_are_those_numbers(digits, tmp_path):
    shutil.rmtree(write(tmp_path, *as_bytes(digits.test, 100), names="0123456789") / "0")
    for source in (tmp_path, ImageFolder(tmp_path, GREY)):
        data = fflib.dataset(source)
        assert data.classes == tuple(range(1, 10))
        assert fflib.pretrained().error(data.train) < 5


def test_a_random_transform_gets_a_warning_and_a_fixed_draw(image_folders):
    source = ImageFolder(image_folders[0].root, Compose([RandomRotation(20), GREY]))
    with pytest.warns(UserWarning, match="drawn only once.*augment=transform"):
        one, other = (fflib.dataset(Subset(source, range(40))).train for _ in range(2))
    assert torch.equal(one.images, other.images)
