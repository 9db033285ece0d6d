import torch
from torch.nn.functional import conv2d, pad, softplus

from fflib.core.layers import forward_pass
from fflib.methods.masks import Unsupervised, blur, hybrids


def test_blur_is_a_repeated_convolution():
    images = torch.rand(2, 1, 9, 12, generator=torch.Generator().manual_seed(0))
    line, expected = torch.tensor([0.25, 0.5, 0.25]), images
    for _ in range(3):
        expected = conv2d(pad(expected, [1] * 4, mode="replicate"), line.outer(line)[None, None])
    torch.testing.assert_close(blur(images, 3), expected)


def test_a_hybrid_is_large_patches_of_two_images_in_equal_shares():
    images = (torch.arange(200.0) % 2)[:, None, None, None].expand(-1, 3, 28, 28)
    own = hybrids(images, torch.Generator().manual_seed(0)) == images
    assert abs(own.float().mean() - 0.5) < 0.03
    assert (own[..., 1:] == own[..., :-1]).float().mean() > 0.8
    assert torch.equal(own[:, 0], own[:, 2])  # The colours of a pixel stay together.


def test_updates_equal_autograd_and_ignore_the_labels(digits):
    method = Unsupervised((9, 8), peer=0, corrupt=lambda images, _: images.flip(1))
    model = method.build(digits, torch.Generator().manual_seed(0)).double()
    images, labels = digits.train.images[:20].double(), digits.train.labels[:20]
    real, fake = (forward_pass(model.layers, x.flatten(1)) for x in (images, images.flip(1)))
    loss = sum(
        (softplus(width - positive.goodness) + softplus(negative.goodness - width)).mean() / 2
        for width, positive, negative in zip(method.widths, real, fake)
    )
    expected = torch.autograd.grad(loss, list(model.layers.parameters()))
    method.gradients(model, images, labels, torch.Generator())
    torch.testing.assert_close([each.grad for each in model.layers.parameters()], list(expected))
