import copy

import pytest
import torch
from support import by, plainly
from torch.nn.functional import conv2d

import fflib
from fflib.engine.cpu import SparseForm
from fflib.methods.fields import LocalFields, LocalLayer


def test_with_the_same_weights_at_every_point_it_is_a_convolution():
    generator = torch.Generator().manual_seed(0)
    layer = LocalLayer((9, 12, 2), 5, size=3, stride=2, generator=generator)
    layer.weight.data[:] = layer.weight.data[0]
    images = torch.rand(4, 9, 12, 2, generator=generator)
    kernel = layer.weight[0].view(3, 3, 2, 5).permute(3, 2, 0, 1)
    expected = conv2d(images.permute(0, 3, 1, 2), kernel, stride=2).permute(0, 2, 3, 1)
    torch.testing.assert_close(layer.sums(images.flatten(1)), expected.flatten(1))


def test_the_default_is_hintons_network(digits):
    model = LocalFields().build(digits, torch.Generator())
    assert [layer.shape for layer in model.layers] == [(4, 4, 128), (3, 3, 220), (2, 2, 512)]
    assert [layer.weight.shape[1] for layer in model.layers] == [100, 4 * 128, 4 * 220]


@pytest.mark.parametrize("precision", [torch.float32, torch.float64])
def test_the_shortcut_gives_autograds_gradients(digits, precision):
    method, fast = LocalFields((24, 30, 9), threshold=0.5), by(SparseForm(precision))
    model = method.build(digits, torch.Generator().manual_seed(0)).to(precision)
    twin, batch = copy.deepcopy(model), (digits.train.images[:20].to(precision), torch.arange(20))
    for each, engine in [(model, plainly), (twin, fast)]:
        engine(method, each, batch[0], batch[1] % 10, torch.Generator().manual_seed(1))
    ours, theirs = ([p.grad for p in each.parameters()] for each in (twin, model))
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-4)  # It skips the settled rows.


def test_it_is_saved_and_loaded(tiny, digits, tmp_path):
    model = tiny("masks-local", widths=[8, 8], fields=[(7, 7), (3, 1)]).model
    fflib.save(model, tmp_path / "model")
    images = digits.test.images
    assert torch.equal(fflib.load(tmp_path / "model").scores(images), model.scores(images))


@pytest.mark.parametrize("fields", [[], 3, [(3,)], [(3, 0)], [(2.5, 1)]])
def test_bad_fields_are_refused(fields):
    with pytest.raises(fflib.InputError, match="fields"):
        fflib.recipe("masks-local", fields=fields)


def test_an_exported_network_takes_any_batch(tiny, digits):
    model, images = tiny("masks-local", widths=[3, 4], epochs=1).model, digits.test.images
    batch = ({0: torch.export.Dim("batch")},)
    program = torch.export.export(model, (images[:5],), dynamic_shapes=batch).module()
    torch.testing.assert_close(program(images[:9]), model.scores(images[:9]))
