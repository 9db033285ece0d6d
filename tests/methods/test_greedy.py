import copy

import pytest
import torch

import fflib
from fflib.core.step import ForwardForward
from fflib.methods.greedy import Greedy, Restart


@pytest.mark.filterwarnings("ignore::fflib.HealthWarning")  # It need not learn, to take turns.
def test_one_layer_moves_at_a_time(tiny):
    run = tiny(start=fflib.Run, method=Greedy((9, 8, 7), turn=2), widths=[9, 8, 7], epochs=6)
    moved, before = [], copy.deepcopy(run.model)
    for _ in run:
        pairs = enumerate(zip(before.layers, run.model.layers))
        moved.append([i for i, (old, new) in pairs if not torch.equal(old.weight, new.weight)])
        before.load_state_dict(run.model.state_dict())
    assert moved == [[0], [0], [1], [1], [2], [2]]


def test_its_update_is_the_usual_one(build, batch):
    gradients = []
    for method in (Greedy((9, 8)), ForwardForward((9, 8))):
        model = build(method)
        method.gradients(model, *batch, torch.Generator().manual_seed(0))
        gradients.append(model.layers[0].weight.grad)
    assert torch.equal(*gradients)


def test_each_layer_gets_the_whole_schedule():
    assert [Restart(4)(epoch - 0.5, 8) for epoch in range(1, 9)] == [1, 1, 0.75, 0.25] * 2
