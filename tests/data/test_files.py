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
    assert len(data.validation.labels) == pytest.approx(600 / 7, abs=26)  # Three standard errors.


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
    "NaN": lambda path: np.savez(path, x=np.full((8, 3, 3), np.nan), y=[0, 1] * 4),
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


def test_train_and_test_folders_are_matched_by_name(digits, tiny, tmp_path):
    write(tmp_path / "Training", *as_bytes(digits.train, 200))
    write(tmp_path / "test", *as_bytes(digits.test, 30))
    shutil.rmtree(tmp_path / "test/four")
    litter(tmp_path)
    run = tiny(data=tmp_path, batch_size=10, epochs=1)
    expected = [each for each in contents(in_words(digits.test, 30)) if each[1] != "four"]
    assert contents(run.data.test) == expected
    assert set(run.model.predict(run.data.test.images)) <= set(WORDS)


def test_colour_is_kept_and_pictures_of_other_sizes_are_scaled(tmp_path):
    colours = np.uint8([[200, 0, 50], [0, 100, 0], [90, 90, 90]])
    labels = [0, 1, 2] * 4
    write(tmp_path / "one", [np.tile(colours[i], (6, 9, 1)) for i in labels], labels)
    Image.new("L", (50, 40), 90).save(tmp_path / "one/two/large.jpg")
    data = fflib.dataset(tmp_path / "one")
    assert "Scaled to 9 x 6: 1 pictures" in str(data)
    expected = colours[[WORDS.index(data.classes[i]) for i in data.train.labels]] / 255
    assert data.shape == (3, 6, 9) and np.allclose(data.train.images, expected[..., None, None])
    write(tmp_path / "all", [np.tile(colours[i % 3], (9 + i, 9, 1)) for i in range(12)], labels)
    assert fflib.dataset(tmp_path / "all").shape == (3, 32, 32)


def folders_of(root, pictures, suffix=".png"):
    """Two copies of each picture, as a class. It returns one image of each class."""
    for i, picture in enumerate(pictures):
        (root / str(i)).mkdir()
        for name in "ab":
            picture.save(root / str(i) / f"{name}{suffix}", "PNG")
    images, labels = fflib.dataset(root).train
    return [images[labels == i][0] for i in range(len(pictures))]


def test_shapes_on_transparency_keep_their_colours(tmp_path):
    colours = [(255, 0, 0), (0, 0, 255), (0, 0, 0), (255, 255, 255)]
    pictures = [Image.new("RGBA", (12, 12)) for _ in colours]
    for picture, colour in zip(pictures, colours):
        picture.paste((*colour, 255), (4, 4, 8, 8))
    for image, colour in zip(folders_of(tmp_path, pictures), colours):
        assert (255 * image[:, 5, 5]).tolist() == list(colour) != (255 * image[:, 0, 0]).tolist()


def test_pictures_of_16_bits_keep_their_brightness(tmp_path):
    pictures = [Image.fromarray(np.eye(9, dtype=np.uint16) * level) for level in (1000, 1100)]
    peaks = [65535 * image.max().item() for image in folders_of(tmp_path, pictures)]
    assert peaks == pytest.approx([1000, 1100])


@pytest.mark.parametrize("suffix", [".png", "", ".2024-05"])
def test_photographs_are_shrunk_whatever_they_are_called(suffix, tmp_path):
    pictures = [Image.new("RGB", (640, 480), colour) for colour in ("red", "blue")]
    assert [x.shape for x in folders_of(tmp_path, pictures, suffix)] == [(3, 72, 96)] * 2


def test_an_added_picture_brings_no_training_picture_into_the_test(digits, tiny, tmp_path):
    run = tiny(data=write(tmp_path, *as_bytes(digits.train, 100)))
    Image.fromarray(as_bytes(digits.test, 1)[0][0]).save(tmp_path / "one/0.png")
    sizes = [len(split.labels) for split in run.data.splits.values()]
    expected = {"trained on": sizes[0], "validation": sizes[1], "test": sizes[2] + 1}
    assert fflib.evaluate(run.model)["examples"] == expected


def test_a_bad_folder_is_named(digits, tmp_path):
    write(tmp_path / "flat", *as_bytes(digits.train, 4), names=["train"] * 4 + ["test"] * 6)
    with pytest.raises(fflib.InputError, match="no folder of pictures for each class"):
        fflib.dataset(tmp_path / "flat")
    (write(tmp_path / "broken", *as_bytes(digits.train, 30)) / "one/x.png").write_text("<html>")
    with pytest.raises(fflib.InputError, match=r"x\.png is not a picture"):
        fflib.dataset(tmp_path / "broken")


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


def test_a_random_transform_is_refused_with_the_way_to_do_it(image_folders):
    source = ImageFolder(image_folders[0].root, Compose([RandomRotation(20), GREY]))
    with pytest.raises(fflib.InputError, match=r"drawn only once.*augment=transform"):
        fflib.dataset(Subset(source, range(40)))
