import numpy as np
import pytest
import torch

import fflib


@pytest.fixture(scope="module")
def model(tiny):
    return tiny(epochs=6).model


@pytest.mark.parametrize("method", ["fast", "slow", "hybrid"])
def test_an_image_gets_the_same_label_alone_and_in_any_batch(model, digits, method):
    images = digits.test.images[:40]
    together = model.predict(images, method).tolist()
    assert len(set(together)) > 3
    assert [model.predict(image, method).item() for image in images] == together
    crowd = torch.cat([digits.train.images, images.flip(0)])
    assert model.predict(crowd, method)[::-1][:40].tolist() == together


@pytest.mark.filterwarnings("ignore::fflib.HealthWarning")  # The validation error is at chance.
def test_held_out_labels_have_no_effect_on_predictions(tiny, digits, model):
    images, labels = digits.test
    shuffled = images, labels[torch.randperm(200, generator=torch.Generator().manual_seed(0))]
    other = tiny(data=fflib.dataset(digits.train, validation=shuffled, test=shuffled), epochs=6)
    for method in model.methods:
        assert np.array_equal(other.model.predict(images, method), model.predict(images, method))


def test_hybrid_is_slow_on_the_three_favourites_of_fast(model, digits):
    fast, slow, hybrid = (model.scores(digits.test.images, each) for each in model.methods)
    shortlisted = fast >= fast.sort(descending=True).values[:, [2]]
    torch.testing.assert_close(hybrid, slow.where(shortlisted, -torch.inf))


def test_the_recipe_names_the_default_method(tiny, digits):
    model = tiny(classify="slow").model
    assert torch.equal(model.scores(digits.test.images), model.scores(digits.test.images, "slow"))


def test_a_wrong_size_or_method_is_refused(model):
    with pytest.raises(fflib.InputError, match=r"shape \(28, 28\), not \(8, 8\)"):
        model.predict(torch.zeros(3, 8, 8))
    with pytest.raises(fflib.InputError, match=r"not \(14, 56\)"):
        model.predict(torch.zeros(3, 14, 56))
    with pytest.raises(fflib.InputError, match="fast, slow, hybrid"):
        model.predict(torch.zeros(3, 28, 28), "quick")


def test_errors_are_right_on_a_data_set_with_fewer_classes(model, digits):
    images, labels = (
        part[(digits.test.labels == 3) | (digits.test.labels == 5)] for part in digits.test
    )
    expected = 100 * (model.predict(images) != labels.numpy()).mean()
    assert model.error(fflib.dataset((images, labels)).train) == pytest.approx(expected)
    with pytest.raises(fflib.InputError, match="label 13 was not among"):
        model.error(fflib.dataset((images, labels + 10)).train)
    with pytest.raises(fflib.InputError, match="expected a split"):
        model.error(digits)
