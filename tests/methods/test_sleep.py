import torch

from fflib.core.step import ForwardForward
from fflib.methods.sleep import Phases


def next_label(logits, labels, generator):
    return (labels + 1) % 10


def test_a_step_awake_and_one_asleep_add_up_to_a_joint_step(build, batch):
    settings = {"widths": (9, 8), "peer": 0, "negatives": next_label}
    joint, apart = ForwardForward(**settings), Phases(**settings, awake=1, asleep=1)
    one, other = build(joint), build(apart)
    other.load_state_dict(one.state_dict(), strict=False)
    joint.gradients(one, *batch, torch.Generator())
    for _ in range(2):
        apart.gradients(other, *batch, torch.Generator())
    for expected, found in zip(one.parameters(), other.parameters()):
        torch.testing.assert_close(found.grad, expected.grad, rtol=0, atol=1e-12)


def test_the_phases_have_their_lengths(build, batch):
    method = Phases((9, 8), peer=0, awake=3, asleep=2)
    model, pushes = build(method), []
    for _ in range(11):
        model.zero_grad()
        method.gradients(model, *batch, torch.Generator())
        pushes.append("+" if model.layers[0].bias.grad.sum() < 0 else "-")
    assert "".join(pushes) == "+++--+++--+"
