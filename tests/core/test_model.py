"""What every kind of model offers: `forward`, export, and for Forward-Forward its insides."""

import pytest
import torch

import fflib

BY_GOODNESS = ["thesis", "symba", "masks", "recurrent", "sprint", "greedy", "sleep-heavy-16"]
BY_GOODNESS += ["on-top-raw", "context-reversed", "analog", "analog-distilled"]


@pytest.mark.parametrize("name", [*BY_GOODNESS, "analog-backprop", "mlp", "cnn"])
def test_forward_gives_the_scores_and_exports_for_any_batch(name, tiny, digits, tmp_path):
    model, images = tiny(name, epochs=1).model, digits.test.images
    assert torch.equal(model(images), model.scores(images))
    sizes = [{0: torch.export.Dim("examples")}]
    program = torch.export.export(model, (images[:5],), dynamic_shapes=sizes)
    torch.export.save(program, tmp_path / "model.pt2")
    torch.testing.assert_close(program.module()(images), model.scores(images))


@pytest.mark.parametrize("name", BY_GOODNESS)
def test_goodness_and_features_have_a_row_for_each_example(name, tiny, digits):
    model, (images, labels) = tiny(name, epochs=1, first_read=2).model, digits.train
    assert model.goodness(images, labels).shape == model.goodness(images).shape == (3, 600)
    assert model.embed(images).shape == (600, 40)
    assert torch.equal(model.embed(images), model.embed(images))


@pytest.mark.parametrize(
    ("name", "method"), [("thesis", "slow"), ("recurrent", "slow"), ("sprint", "gates")]
)
def test_goodness_adds_up_to_the_scores(name, method, tiny, digits):
    model, (images, labels) = tiny(name, epochs=1, first_read=1).model, digits.train
    expected = model.scores(images, method)[range(600), labels]
    torch.testing.assert_close(model.goodness(images, labels).sum(dim=0), expected)


def test_the_features_are_those_that_the_read_out_reads(digits):
    model, images = fflib.pretrained("thesis"), digits.test.images
    torch.testing.assert_close(model.embed(images) @ model.readout.T, model.scores(images, "fast"))


def test_goodness_takes_the_users_own_labels(tiny, digits):
    images, labels = digits.train
    model = tiny(data=(images, ["odd" if label % 2 else "even" for label in labels])).model
    expected = model.scores(images, "slow")[:, model.classes.index("odd")]
    torch.testing.assert_close(model.goodness(images, "odd")[1:].sum(dim=0), expected)
    with pytest.raises(fflib.InputError, match="seven"):
        model.goodness(images, "seven")
