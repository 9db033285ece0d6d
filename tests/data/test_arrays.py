import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
import torchvision
from torch.utils.data import DataLoader, SubsetRandomSampler, TensorDataset

import fflib
from fflib.data.augment import flip_and_shift
from fflib.data.sources import is_to_hand


def as_bytes(images):
    return (images * 255).round().byte().numpy()


FORMS = {
    "NumPy bytes": as_bytes,
    "flat bytes": lambda x: as_bytes(x).reshape(len(x), -1),
    "torch bytes": lambda x: torch.from_numpy(as_bytes(x)),
    "int64": lambda x: as_bytes(x).astype(np.int64),
    "float64": lambda x: as_bytes(x) / 255,
    "channel first": lambda x: x[:, None],
    "channel last": lambda x: x[..., None].numpy(),
    "column-major": lambda x: np.asfortranarray(x.numpy()),
    "big-endian": lambda x: x.numpy().astype(">f4"),
    "reversed view": lambda x: x.flip(0).numpy()[::-1],
    "read-only": lambda x: np.broadcast_to(x.numpy(), x.shape),
    "with a gradient": lambda x: x.clone().requires_grad_(),
    "nullable columns": lambda x: pd.DataFrame(as_bytes(x).reshape(len(x), -1), dtype="UInt8"),
    "floats up to 255": lambda x: as_bytes(x).astype(float),
    "lists": lambda x: as_bytes(x).tolist(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
def test_every_form_gives_the_same_result(form, tiny, digits, same_weights):
    images, labels = digits.train
    expected, model = tiny().model, tiny(data=(form(images), labels.numpy())).model
    assert same_weights(model, expected)
    assert torch.equal(model.scores(form(images[:5])), expected.scores(images[:5]))


@pytest.mark.parametrize("transform", [None, torchvision.transforms.ToTensor()])
def test_a_torchvision_data_set_gives_the_same_result(
    transform, idx_folder, tiny, same_weights, digits
):
    root = idx_folder.parent
    (root / "MNIST/raw").mkdir(parents=True)
    for archive in idx_folder.iterdir():
        torchvision.datasets.utils.extract_archive(archive, root / "MNIST/raw")
    source = torchvision.datasets.MNIST(root, transform=transform)
    model = tiny(data=source).model
    assert same_weights(model, tiny().model)
    assert np.array_equal(model.predict(source), model.predict(digits.train.images))


@pytest.mark.parametrize(
    ("shape", "classes"),
    [
        ((8, 8), [3, 7]),
        ((8, 8), list("abcdefghijklmnopqrstuvwxyz")),
        ((3, 8, 8), [1, 2, 3]),
        ((12, 10, 3), list(range(1, 200, 2))),
        ((13,), ["no", "yes"]),
    ],
)
def test_sizes_and_classes_come_from_the_data(tiny, shape, classes):
    random = np.random.default_rng(0)
    which = random.permutation(np.arange(600) % len(classes))
    images = random.random((len(classes), *shape))[which] + 0.02 * random.random((600, *shape))
    labels = np.array(classes)[which]
    options = {"encoding": fflib.beside, "widths": [200, 200], "epochs": 20}
    model = tiny(data=(images, labels), **options).model
    assert model.classes == tuple(classes)
    assert (model.predict(images) == labels).mean() > 0.9


def test_the_label_erases_no_ink_unless_the_overlay_is_chosen(tiny, digits):
    images, labels = digits.train.images.clone(), digits.train.labels
    assert tiny(data=(images, labels), start=fflib.Run).adapted == {}
    images[:7, 0, 3] = 1
    for x in (images, images[:, 14, 10:14], torch.rand(600, 64)):
        assert tiny(data=(x, labels), start=fflib.Run).model.encoding is fflib.beside
    with pytest.warns(UserWarning, match="erases ink in 7 of 600 images.*beside"):
        tiny(fflib.recipe("thesis").but(encoding=fflib.overlay), (images, labels))
    with pytest.raises(fflib.InputError, match=r"cover all 4 inputs.*beside"):
        tiny(data=(images[:, 0, :4], labels), encoding=fflib.overlay)


def test_sorted_examples_are_mixed(tiny, digits, same_weights):
    data = [x[digits.train.labels.argsort()] for x in digits.train]
    assert same_weights(tiny(data=data).model, tiny(data=data, shuffle=True).model)


def test_photographs_are_not_warped_like_digits(tiny, digits):
    photographs = torch.rand(20, 3, 16, 16), [0, 1] * 10
    assert tiny("conv", photographs, start=fflib.Run).adapted == {"augment": flip_and_shift}
    assert tiny("conv", digits, start=fflib.Run).adapted == {}


def test_convolutions_get_enough_steps_on_a_few_pictures(mnist):
    few, test = [x[:100] for x in mnist.train], mnist.test._make(x[:500] for x in mnist.test)
    default, before = (
        fflib.train("conv", few, widths=[16, 32, 48], device="cpu", **settings).model.error(test)
        for settings in ({}, {"batch_size": 128})
    )
    assert default < 25 < before


@pytest.mark.parametrize("name", ["mnist", "fashion-mnist"])
def test_the_named_data_sets_reach_the_network_untouched(name):
    if not is_to_hand(name):
        pytest.skip("Fashion-MNIST would have to be downloaded")
    run = fflib.Run("thesis", name, widths=[4])
    assert not run.adapted
    assert torch.equal(run.model.prepare(run.data.test), run.data.test.images)


def test_running_out_of_memory_while_reading_gets_one_line(monkeypatch):
    monkeypatch.setattr(np, "require", lambda *_: np.empty(2**58))
    with pytest.raises(fflib.InputError, match=r"^out of memory"):
        fflib.dataset((IMAGES, LABELS))


IMAGES, LABELS = np.zeros((4, 8, 8)), [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("train", "test", "cause"),
    [
        ((IMAGES + np.nan, LABELS), None, "NaN"),
        ((IMAGES, [0, 1, 0, np.nan]), None, "labels contain NaN"),
        ((IMAGES, LABELS[:3]), None, r"4 images but labels of shape \(3,\)"),
        ((IMAGES, [1, 1, 1, 1]), None, "two classes"),
        ((IMAGES[:0], []), None, "images must be"),
        (([[1, 2], [3]], [0, 1]), None, "same shape"),
        ((IMAGES + 1e300, LABELS), None, "infinite"),
        ((IMAGES, [0, "1", 0, "1"]), None, "all numbers or all strings, not int and str"),
        ((IMAGES, [b"a", b"b"] * 2), None, "all numbers or all strings, not bytes"),
        ((IMAGES, np.array(LABELS, "datetime64[D]")), None, "not date"),
        ((IMAGES, ["a", "b", "a", np.nan]), None, "labels contain NaN"),
        ((IMAGES, np.ones((4, 4))), None, r"labels of shape \(4, 4\), which are not one-hot"),
        ((np.zeros((10_001, 2)), np.linspace(0, 1, 10_001)), None, "10,001 classes"),
        (torch.utils.data.TensorDataset(torch.zeros(4, 8, 8)), None, r"yield \(image, label\)"),
        ((IMAGES, LABELS), (IMAGES[:, :7], LABELS), "test split, expected images of shape"),
        ((IMAGES, LABELS), (IMAGES, [0, 1, 2, 0]), "test label 2"),
    ],
)
def test_bad_data_is_refused_by_name(train, test, cause):
    with pytest.raises(fflib.InputError, match=cause):
        fflib.dataset(train, test=test)


class Endless(torch.utils.data.Dataset):
    """Like many hand-written data sets, it answers for any index, even past its length."""

    def __init__(self, length):
        self.length = length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        assert index < 100, "it was read too far"
        return torch.full((28, 28), index / 100), torch.tensor(index % 2)


def test_a_torch_data_set_is_read_to_its_length():
    assert fflib.dataset(Endless(5)).train.labels.tolist() == [0, 1, 0, 1, 0]


def test_a_split_keeps_its_own_labels_when_it_is_used_again():
    data = fflib.dataset((IMAGES, ["tea", "coffee", "tea", "tea"]))
    again = fflib.dataset(data.train, test=(IMAGES[:1], ["tea"]))
    assert again.classes == ("coffee", "tea")
    assert again.train.labels.tolist() == [1, 0, 1, 1]


def test_so_does_a_split_with_other_images(tiny, digits):
    data = fflib.dataset((digits.train.images, digits.train.labels + 1))
    model, copy = tiny(data=data).model, data.train._replace(images=data.train.images.clone())
    assert copy.classes == data.classes and model.error(copy) == model.error(data.train)
    assert fflib.dataset(copy).classes == data.classes


def blank(*shape):
    """Images that take no memory, as those in a memory-mapped file do not."""
    return np.broadcast_to(np.uint8(0), shape), LABELS


@pytest.mark.parametrize(
    ("examples", "cause"),
    [
        (blank(3_000_000, 28, 28), "3,000,000 images of 784 values"),
        (Endless(10**9), "1,000,000,000 images of 784 values"),
        (DataLoader(Endless(10**9), 10), "1,000,000,000 images of 784 values"),
        (blank(4, 3000, 4000, 3), "an image of 36,000,000 values"),
        (blank(4, 800, 800), "need 642,000,000 weights"),
    ],
)
def test_past_a_limit_nothing_large_is_made(examples, cause, monkeypatch):
    monkeypatch.setattr(torch, "randn", lambda *_, **__: pytest.fail("weights were drawn"))
    tracemalloc.start()  # It sees NumPy's arrays, though not torch's.
    try:
        with pytest.raises(fflib.InputError, match=f"{cause}.*past the limit"):
            fflib.Run("thesis", examples)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_a_device_may_be_given_as_torch_names_it(tiny):
    assert tiny(start=fflib.Run, device=torch.device("cpu")).device.type == "cpu"


def test_one_hot_labels_are_their_columns_numbers(digits):
    images, labels = digits.train
    for codes in (np.eye(10)[labels], torch.eye(10, dtype=bool)[labels], pd.get_dummies(labels)):
        assert torch.equal(fflib.dataset((images, codes)).train.labels, labels)


def test_a_loader_gives_what_it_samples_and_the_same_each_time():
    numbered = TensorDataset(torch.arange(30.0)[:, None].expand(30, 3), torch.arange(30) % 2)
    loader = DataLoader(numbered, 7, sampler=SubsetRandomSampler(range(5, 25)))
    before = torch.get_rng_state()
    (images, labels), again = (fflib.dataset(loader).train for _ in range(2))
    assert torch.equal(torch.get_rng_state(), before) and torch.equal(images, again.images)
    assert sorted(images[:, 0].tolist()) == list(range(5, 25))
    assert torch.equal(images[:, 0].long() % 2, labels)


def test_a_frame_may_mix_its_types_and_have_its_columns_in_another_order():
    frame = pd.DataFrame({"a": [0.5, 0, 1, 0], "b": [True, False] * 2, "c": [1, 0, 0, 1]})
    labels = pd.Series(["x", "y"] * 2, dtype="category")
    for form in (frame, frame.convert_dtypes()):
        data = fflib.dataset((form, labels), test=(form[["c", "a", "b"]], labels.astype("string")))
        assert data.train.images.tolist() == [[0.5, 1, 1], [0, 0, 0], [1, 1, 0], [0, 0, 1]]
        assert all(map(torch.equal, data.train, data.test))


def test_integers_of_0_and_1_are_not_bytes(digits):
    ink, model = digits.test.images > 0.5, fflib.pretrained()
    assert torch.equal(model.scores(ink.long().numpy()), model.scores(ink.float()))


RESCALED = {
    "-1 to 1": lambda x: 2 * x - 1,
    "standardised": lambda x: (x - 0.13) / 0.31,
    "inverted": lambda x: 1 - x,
    "divided twice": lambda x: x / 255,
    "16 bits": lambda x: (255 * x).round().long() * 257,
    "dark bytes": lambda x: 255 - as_bytes(x),
    "flat and dark": lambda x: 1 - x.flatten(1),
    "halved": lambda x: x / 2,
}


@pytest.mark.parametrize("change", RESCALED.values(), ids=list(RESCALED))
def test_any_range_and_background_become_those_of_mnist(change, digits, tiny, tmp_path):
    run = tiny(data=(change(digits.train.images), digits.train.labels), engine="plain")
    fflib.save(run.model, tmp_path / "model")
    model, images = fflib.load(tmp_path / "model"), change(digits.test.images)
    torch.testing.assert_close(model.prepare(images), digits.test.images)
    expected = tiny(engine="plain").model.scores(digits.test.images)
    torch.testing.assert_close(model.scores(images), expected, atol=0.02, rtol=0)
