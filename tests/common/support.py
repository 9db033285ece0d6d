"""What the tests of several folders share."""

import re

import torch

import fflib
from fflib.engine.check import closed_step

# One recipe for each set of parts. The others differ from one of these in numbers alone.
KINDS = list({re.sub(r"[-\d.e, ]", "", str(r.settings)): r for r in fflib.recipes()[::-1]}.values())
KINDS = [each.but(updates=2) if hasattr(each.method, "updates") else each for each in KINDS]


def plainly(method, model, images, labels, generator):
    return method.gradients(model, images, labels, generator)


def by(form):
    """Like `plainly`, in a closed form. It fails if the method has none."""

    def gradients(method, model, images, labels, generator):
        with torch.no_grad():
            return closed_step(method, model)(form, method, model, images, labels, generator)

    return gradients
