import pytest
import torch
from torchvision import transforms
from torchvision.transforms import v2

import fflib
from fflib.data.augment import dropout, jitter, other_hands, warp


def test_jitter_makes_exactly_the_25_shifts(digits):
    image = digits.train.images[1]  # Its ink is far from the edges, so rolling is shifting.
    shifts = torch.stack([image.roll((y, x), (0, 1)) for y in range(-2, 3) for x in range(-2, 3)])
    jittered = jitter(image.expand(500, -1, -1), torch.Generator().manual_seed(0))
    assert torch.equal(jittered.unique(dim=0), shifts.unique(dim=0))


def test_jitter_refuses_images_with_no_rows_and_columns():
    with pytest.raises(fflib.InputError, match=r"not \(13,\)"):
        jitter(torch.ones(5, 13), torch.Generator())


def test_mirror_turns_about_half_of_the_images_round():
    image = torch.arange(30.0).view(5, 6)
    mirrored = fflib.mirror(image.expand(400, -1, -1), torch.Generator().manual_seed(0))
    kinds, counts = mirrored.unique(dim=0, return_counts=True)
    assert torch.equal(kinds, torch.stack([image, image.fliplr()])) and counts.min() > 170


def test_dropout_keeps_the_mean():
    thinned = dropout(torch.ones(1000, 100), torch.Generator().manual_seed(0), 0.2)
    assert thinned.unique().tolist() == [0, 1.25]
    assert thinned.mean() == pytest.approx(1, abs=0.005)


def test_bending_moves_ink_by_no_more_than_it_says():
    ramp = torch.linspace(-1 + 1 / 28, 1 - 1 / 28, 28).expand(200, 28, 28)  # Each pixel's own x.
    straight, bent = (warp(ramp, torch.Generator().manual_seed(0), bend) for bend in (0, 0.05))
    moved = (bent - straight)[:, 8:20, 8:20].abs()
    assert 0.04 < moved.max() <= 0.05


COLOUR = torch.rand(20, 12, 10, 3, generator=torch.Generator().manual_seed(0)), [0, 1] * 10


@pytest.mark.parametrize("change", [jitter, warp, other_hands, fflib.mirror, fflib.hybrids])
def test_channels_may_come_first_or_last(change):
    last, first = COLOUR[0], COLOUR[0].movedim(3, 1).contiguous()
    ours, expected = (change(x, torch.Generator().manual_seed(0)) for x in (last, first))
    assert torch.allclose(ours.movedim(3, 1), expected, atol=1e-6)


KINDS = {
    (type(r.method), r.augment, bool(getattr(r.method, "channels", 0))): r for r in fflib.recipes()
}


@pytest.mark.parametrize("recipe", KINDS.values(), ids=lambda recipe: recipe.name)
def test_every_kind_of_recipe_takes_colour_with_the_channels_last(recipe, tiny):
    widths = [8] * len(recipe.method.widths)
    model = tiny(recipe, COLOUR, widths=widths, epochs=1, engine="plain").model
    assert torch.equal(model.scores(COLOUR[0]), model.scores(COLOUR[0].movedim(3, 1)))


def test_a_local_field_reads_one_patch_in_all_its_colours(tiny):
    first = COLOUR[0].movedim(3, 1)
    one, other = (
        tiny("masks-local", (x, COLOUR[1]), fields=[(4, 2)], widths=[4], epochs=1).model
        for x in (COLOUR[0], first)
    )
    assert torch.allclose(one.embed(first), other.embed(first), atol=0.02)


@pytest.mark.parametrize(
    "flip",
    [
        transforms.RandomHorizontalFlip(),
        transforms.Compose([transforms.RandomHorizontalFlip(), transforms.ToTensor()]),
        transforms.Compose(
            [transforms.ToPILImage(), v2.RandomHorizontalFlip(), transforms.ToTensor()]
        ),
        v2.Compose([v2.ToImage(), v2.RandomHorizontalFlip()]),
    ],
)
def test_a_torchvision_transform_draws_for_each_image(flip):
    images, augment = COLOUR[0].round(), fflib.recipe("thesis", augment=flip).augment
    generator = torch.Generator().manual_seed(0)
    altered, later = augment(images, generator), augment(images, generator)
    kept, flipped = ((altered == x).flatten(1).all(dim=1) for x in (images, images.flip(2)))
    assert (kept ^ flipped).all() and 3 < kept.sum() < 17
    assert torch.equal(augment(images, generator.manual_seed(0)), altered)
    assert not torch.equal(later, altered)


def test_a_run_with_a_transform_repeats_and_knows_it_from_another(tiny, same_weights, tmp_path):
    data = [x[:40] for x in tiny(start=fflib.Run).data.train]
    model = tiny(data=data, augment=transforms.RandomRotation(20), out=tmp_path).model
    assert same_weights(model, tiny(data=data, augment=transforms.RandomRotation(20)).model)
    assert not same_weights(model, tiny(data=data).model)
    with pytest.raises(fflib.InputError, match=r"cannot resume.*20"):
        tiny(data=data, augment=transforms.RandomRotation(30), out=tmp_path, resume=True)


@pytest.mark.parametrize(
    ("transform", "cause"),
    [
        (transforms.RandomCrop(20), r"shape \(1, 28, 28\), not"),
        (transforms.Compose([transforms.Normalize(0.1, 0.3)]), "the training images and no others"),
        (transforms.RandomEqualize(1), "RandomEqualize fails"),
    ],
)
def test_a_transform_that_cannot_serve_is_refused(tiny, transform, cause):
    with pytest.raises(fflib.InputError, match=cause):
        tiny(augment=transform)
