"""The problem sheet's worked answers, held against autograd, SciPy and simulation.

Each test reads its data from the question, runs any code that is printed there, and finds the
answer's numbers in the order of the text. Only a bare 0, 1 or 2 is passed over, as algebra.
"""

import math
import re
from itertools import count, product

import numpy as np
import pytest
import torch
from scipy import integrate, optimize, signal, stats
from sklearn.linear_model import RidgeClassifier
from tools import ROOT
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity, cross_entropy
from torch.utils.flop_counter import FlopCounterMode

import fflib
from fflib.experiments.verdicts import against_claim, comparison, tolerance

SHEET = (ROOT / "book/instructor/problems.md").read_text("utf-8")
PROBLEMS = re.findall(r"^### \d+\.(.*?)^::: markers\n(.*?)^:::$", SHEET, re.DOTALL | re.MULTILINE)
NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?"
# Code, marks, references, the level of an interval, factorials, powers and subscripts.
NO_RESULT = r"(?si)```.*?```|\[\d\]|(section|eq\.|unit) [\d.]*\d|95%|\d!|[_^](\{.*?\}|\d)"


class Problem:
    def __init__(self, question, answer):
        self.question, self.answer = question, answer

    def given(self, words, *shape):
        """The numbers that follow these words in the question."""
        rest = " ".join(self.question.split()).split(words, 1)[1]
        numbers = [float(n.replace(",", "")) for n in re.findall(NUMBER, rest)]
        return tensor(numbers[: math.prod(shape)]).view(shape) if shape else numbers[0]

    def programs(self, **names):
        """The names that the question's code defines, and then those of the answer's."""
        for text in (self.question, self.answer):
            exec(re.search(r"(?s)```python\n(.*?)```", text)[1], scope := {"torch": torch} | names)
            yield scope

    def says(self, *results):
        printed = re.findall(NUMBER, re.sub(NO_RESULT, " ", self.answer))
        agree([number for number in printed if number not in ("0", "1", "2")], results)


def agree(printed, results):
    found = [x for each in results for x in torch.as_tensor(each, dtype=float).flatten().tolist()]
    assert len(printed) == len(found), (printed, found)
    for text, value in zip(printed, found):
        last_digit = 10 ** -len(text.partition(".")[2])
        assert abs(float(text) - value) <= 0.500001 * last_digit, f"{text} should be {value}"


@pytest.fixture
def problem(request):
    return Problem(*PROBLEMS[int(request.node.name.split("_")[1]) - 1])


def tensor(values):
    return torch.tensor(values, dtype=float)


def gradient(function, at):
    return torch.func.grad(function)(torch.as_tensor(at, dtype=float))


def layer_loss(excess, target):
    return binary_cross_entropy_with_logits(excess, torch.full_like(excess, target))


def least(function, low=-10, high=10):
    """Where a function of one number is least."""
    options = {"bounds": (low, high), "options": {"xatol": 1e-9}}
    return optimize.minimize_scalar(lambda x: float(function(tensor(x))), **options).x


def best_excess(real, made_up):
    """An ideal layer's G - θ on an input that is this common in each pass."""
    return least(lambda excess: real * layer_loss(excess, 1) + made_up * layer_loss(excess, 0))


def test_01_backpropagation(problem):
    first = problem.given("W^1 =", 3, 2).requires_grad_()
    second = problem.given("W^2 =", 3).requires_grad_()
    z = first @ problem.given("x =", 2)
    a = z.relu()
    output = second @ a
    loss = (output - problem.given("y =")) ** 2
    *errors, without_slope = torch.autograd.grad(loss, [output, z, first, second, a])
    problem.says(z, a, output, loss, *errors, without_slope[1])


def test_02_ramps(problem):
    x = np.linspace(0, 1, 10_001)

    def fit(n):
        knots = np.arange(n + 1) / n
        v = np.linalg.solve((knots[1:, None] - knots[:-1]).clip(0), knots[1:] ** 2)
        return v, abs((x[:, None] - knots[:-1]).clip(0) @ v - x**2).max()

    n, wanted = int(problem.given("For $n =")), problem.given("error below")
    v, error = fit(n)
    enough = next(width for width in count(1) if fit(width)[1] < wanted)
    assert error == pytest.approx(1 / (2 * n) ** 2)
    problem.says(v.cumsum(), v, error, n * (error / wanted) ** 0.5, enough, error / fit(2 * n)[1])


def test_03_a_step_too_soon(problem):
    faulty, mended = (each["step"] for each in problem.programs())
    a, w, delta = (problem.given(name) for name in ("$a =", "$w =", r"\delta ="))

    def chain(step, rate):
        """The upper weight, and the hidden error, which an input of 1 makes the lower gradient."""
        weights = [tensor([[0]]), tensor([[w]])]
        step(weights, [tensor([[1]]), tensor([[a]])], tensor([[delta]]), rate)
        return weights[1], -weights[0] / rate

    true = gradient(lambda z: delta * w * z.sigmoid(), tensor(a).logit())
    assert chain(mended, 3.0)[1].item() == pytest.approx(true.item())
    moved, hidden = chain(faulty, problem.given(r"at $\eta ="))
    problem.says(
        true, *chain(faulty, problem.given(r"when $\eta =")), moved, 100 - 100 * hidden / true
    )


def test_04_gradient_checks(problem):
    def loss(w):
        return (w.sigmoid() - 1) ** 2

    w, table = tensor(problem.given("at $w =")), problem.given("Program C", 3, 4)
    h, true = table[:, 0], gradient(loss, w)
    central, one_sided = (loss(w + h) - loss(w - h)) / (2 * h), (loss(w + h) - loss(w)) / h
    gaps = 1e6 * torch.stack([one_sided - true, central - 1.01 * true, central - true], dim=1).abs()
    assert table[:, 1:] == pytest.approx(gaps, rel=0.005)  # The table has three figures or more.
    falls, bias = gaps[1] / gaps[2], gaps[2, 1] / 1e6
    too_fine = (loss(w + 1e-20) - loss(w)) / 1e-20
    problem.says(falls[0], falls[2], w.sigmoid(), true, bias, -100 * bias / true, too_fine)


def test_05_momentum(problem):
    c, mu, factor = (problem.given(name) for name in ("$c =", r"\mu =", "a factor of"))

    def shrinking(rate, momentum):
        """The largest eigenvalue of the map from (w, v) to their next values."""

        def step(state):
            v = momentum * state[1] - rate * gradient(lambda w: c * w**2, state[0])
            return torch.stack([state[0] + v, v])

        return torch.linalg.eigvals(torch.func.jacrev(step)(tensor([0, 0]))).abs().max().item()

    limits = [optimize.brentq(lambda r, m=m: shrinking(r, m) - 1, 0.01, 1) for m in (mu, 0)]
    swing = shrinking(0.01, mu)
    assert swing == pytest.approx(shrinking(0.3, mu))
    steps = next(n for n in count() if swing**n < 1 / factor)
    problem.says(limits, swing, math.log(1 / factor, swing), steps)


def test_06_a_label_is_a_switch(problem):
    layer = fflib.Layer(4, 3).double()
    layer.weight.data = problem.given("W =", 3, 4).T
    x = fflib.beside(problem.given("the pixels $", 2).expand(2, 2), torch.eye(2))  # A, then B.
    h, a, goodness = response = layer(x)
    excess = goodness - problem.given(r"\theta =")
    loss = layer_loss(excess[0], 0) + layer_loss(excess[1], 1)
    delta, weights = torch.autograd.grad(loss, [a, layer.weight])
    assert response.sums.abs().min() > 0  # No unit sits on the ReLU's corner.
    p, size = excess.sigmoid(), x[0, 2] / h[0, 2]
    problem.says(
        size,
        h,
        a[0],
        goodness[0],
        a[1],
        goodness[1],
        p[1],
        delta[1],
        p[0],
        delta[0],
        weights[:2, 2],
    )


def test_07_two_wrong_means(problem):
    faulty, mended = problem.programs()
    rows, n = problem.given("the rows", 2, 2), int(problem.given("$n ="))
    assert torch.allclose(mended["normalise"](rows), fflib.normalise(rows))

    def undecided(program):
        silent = torch.zeros(2, n, dtype=float)  # So each activity is the bias.
        return optimize.brentq(lambda b: program["belief"](rows, silent, b)[0].item() - 0.5, 0, 100)

    normalised = faulty["normalise"](rows), mended["normalise"](rows)[0]
    problem.says(*normalised, undecided(faulty), undecided(mended))


def test_08_a_boltzmann_machine(problem):
    data = problem.given("| Probability", 4)
    terms = tensor([[s * t, s, t] for t, s in product([0, 1], repeat=2)])  # for w, θ1 and θ2

    def surprise(parameters):
        return cross_entropy(terms @ parameters, data)

    start = tensor([0, 0, 0])
    best = tensor(optimize.minimize(lambda x: surprise(tensor(x)), start, tol=1e-7).x)
    free, first_step = (terms @ start).softmax(dim=0), -gradient(surprise, start)
    ratios = (terms @ best).exp()[1:]
    problem.says(data @ terms, free @ terms, first_step, ratios, best[1:], best[0].exp(), best[0])


def test_09_goodness_without_squares(problem):
    z = tensor([1.5, -0.5, 0.2])
    for t in (0, 1):
        delta = gradient(lambda z, t=t: layer_loss(z.relu().sum() - 3, t), z)
        assert torch.allclose(delta, ((z.relu().sum() - 3).sigmoid() - t) * (z > 0))
    a = problem.given("the activities", 2, 4)
    h, by_mean = fflib.normalise(a), (a / a.mean(dim=1, keepdim=True)).sum(dim=1)
    problem.says(a.sum(dim=1), (a / h)[:, 0].unique(), h.sum(dim=1), by_mean.unique())


def test_10_shuffled_labels(problem):
    classes = int(problem.given("(b) There are"))
    labels = np.arange(100_000) % classes
    unchanged = (np.random.default_rng(0).permutation(labels) == labels).mean()
    certain = tensor(best_excess(1, 1 / classes))
    prior, chance = problem.given(r"\pi_A ="), problem.given(r"P(A \mid x) =")
    excess = tensor([best_excess(chance, prior), best_excess(1 - chance, 1 - prior)])
    mended = excess + tensor([prior, 1 - prior]).log()
    problem.says(unchanged, certain.exp(), certain, certain.sigmoid(), excess, mended)


def test_11_two_verdicts(problem):
    new, old = (problem.given(f"| {arm} loss", 5).tolist() for arm in ("New", "Old"))
    claim, welch = problem.given("a test error of"), stats.ttest_ind(old, new, equal_var=False)
    factors = [problem.given(f"{words} extends") for words in ("a mean", "the means")]
    assert factors == list(stats.t.ppf(0.975, [len(new) - 1, welch.df]).round(2))
    verdicts = [against_claim(new, claim).verdict, comparison(new, old).verdict]
    assert re.findall(r"verdict is \*(.+?)\*", problem.answer) == verdicts
    assert comparison(new, old).measured < tolerance(np.mean(new))
    arms = [(np.mean(arm), np.std(arm, ddof=1)) for arm in (new, old)]
    gap = [np.mean(old) - np.mean(new), *welch.confidence_interval()]
    student = stats.ttest_1samp(new, 0).confidence_interval()
    problem.says(*arms, tolerance(claim), np.mean(new) - claim, student, gap, gap)


def test_12_a_leaked_label(problem):
    blank = torch.zeros(200, 28, 28), torch.arange(200) % 10
    model = fflib.Run("thesis", blank, widths=[30, 30], device="cpu").model
    names = {"fflib": fflib, "RidgeClassifier": RidgeClassifier, "model": model}
    faulty, mended = problem.programs(**names, train=blank, test=blank)
    features = mended["features"](*blank)
    assert torch.allclose(features, model.embed(blank[0]))
    right = RidgeClassifier().fit(features, blank[1]).score(features, blank[1])
    problem.says(faulty["error"], 100 - 100 * right)


def test_13_the_best_of_twenty(problem):
    tries, images = int(problem.given("tries")), int(problem.given("a test set of"))
    truth, normal = problem.given("an error rate of"), stats.norm()
    depth = integrate.quad(
        lambda z: z * tries * normal.pdf(z) * normal.cdf(z) ** (tries - 1), -8, 8
    )
    assert problem.given("with probability") == round(normal.cdf(-2), 4)
    assert problem.given("on average,") == round(depth[0], 2)
    generator = np.random.default_rng(0)
    counted = 100 * generator.binomial(images, truth / 100, 100_000) / images
    errors = generator.normal(truth, counted.std(), (100_000, tries))
    best = errors.min(axis=1)
    flattered = (best < truth - 2 * counted.std()).mean()
    problem.says(
        counted.std(), truth - best.mean(), best.mean(), 1 - flattered, flattered, counted.mean()
    )


def test_14_a_fair_race(problem):
    ours, theirs = (widths.int().tolist() for widths in problem.given("Hidden layers", 2, 2))
    inputs, epochs = int(problem.given("Both have")), problem.given("Epochs", 2)

    def count_for(widths, local):
        """Millions of weights in each layer, and of operations that torch counts for one image."""
        weights = [torch.ones(*n, requires_grad=True) for n in zip([inputs, *widths], widths)]
        with FlopCounterMode(display=False) as counter:
            for learns in [True, False, True] if local else [True]:
                x, losses = torch.ones(1, inputs), []
                for weight in weights:
                    x = (x.detach() if local else x) @ weight
                    losses.append(x.sum())
                if learns:
                    sum(losses if local else losses[-1:]).backward()
        return [w.numel() / 1e6 for w in weights], counter.get_total_flops() / 1e6

    (wide, forward), (narrow, backward) = count_for(ours, True), count_for(theirs, False)
    ratio = forward * epochs[0] / (backward * epochs[1])
    in_all = ratio * problem.given("rates tried")
    problem.says(sum(wide), forward, sum(narrow), narrow[1], backward, ratio, in_all)


def test_15_the_same_test_images(problem):
    images, *wrong, shared = map(int, problem.given("on the same", 4))
    a, b = np.zeros((2, images))
    a[: wrong[0]], b[wrong[0] - shared :][: wrong[1]] = 1, 1
    d = b - a
    each, paired = 100 * stats.sem([a, b], axis=1, ddof=0), 100 * stats.sem(d, ddof=0)
    apart = [math.hypot(*each), 100 * d.mean(), stats.ttest_ind(b, a).statistic]
    moments = [(d == 1).sum(), (d == -1).sum(), d.mean(), (d**2).mean(), d.var()]
    problem.says(each, apart, moments, paired, stats.ttest_rel(b, a).statistic)


def test_16_gates(problem):
    gates, a = problem.given("Label A", 3, 4), problem.given("a =", 4).requires_grad_()
    squares = a.relu() ** 2
    goodness = gates @ squares
    loss = cross_entropy(problem.given("$s =") * goodness, torch.tensor(2))
    slopes = torch.autograd.grad(loss, [goodness, squares, a])
    problem.says(goodness, goodness.softmax(dim=0), loss, *slopes)


def test_17_two_ladders(problem):
    means, seeds = problem.given("Quiet label", 2, 2).numpy(), int(problem.given("percent, over"))
    luck = problem.given("deviation is") * stats.zscore(np.arange(seeds), ddof=1)
    # A regression on runs with just these means and deviations.
    errors = (means[..., None] + luck).ravel()
    design = np.repeat([[1, i, j, i * j] for i, j in product([0, 1], repeat=2)], seeds, axis=0)
    fitted, covariance = optimize.curve_fit(lambda _, *x: design @ x, errors, errors, np.ones(4))
    (_, loud, dropout, both), spreads = -fitted, np.diag(covariance) ** 0.5
    freedom, ingredients = len(errors) - 4, int(problem.given("A recipe has"))
    assert problem.given("extends") == stats.t.ppf(0.975, freedom).round(2)
    recipes = list(product([0, 1], repeat=ingredients))
    problem.says(
        [loud, dropout + both, dropout, loud + both, both, spreads[0], spreads[3]],
        stats.t.interval(0.95, freedom, both, spreads[3]),
        spreads[1],
        stats.t.interval(0.95, freedom, loud, spreads[1]),
        [sum(sum(each) >= ingredients - 1 for each in recipes), len(recipes)],
    )


def test_18_scaling_symba(problem):
    gaps, alpha = problem.given("$s = 1$ are", 1, 4), problem.given(r"\alpha =")

    def loss(s):
        positive, negative = (5 + gaps).sqrt(), torch.full_like(gaps, 5).sqrt()  # Activities.
        return fflib.SymBa(alpha)((s * positive) ** 2, (s * negative) ** 2, torch.ones(1, 1)).mean()

    s, at_one = least(loss, 0), alpha * gaps[0, 0]
    problem.says(at_one, at_one * s**2, s**2, s, (at_one * s**2).sigmoid(), loss(1), loss(s))


def test_19_damping(problem):
    g, d = problem.given("$g ="), problem.given("$d =")

    def growth(d, g, sign=-1):
        step = d * np.eye(2) + (1 - d) * np.array([[0, sign * g], [g, 0]])
        return abs(np.linalg.eigvals(step)).max()

    limit = optimize.brentq(lambda g: growth(d, g) - 1, 0, 10)
    fastest = least(lambda d: growth(d.item(), g), 0, 1)
    problem.says(growth(0, g) ** 2, growth(d, g) ** 2, limit, fastest, growth(d, g, sign=1))


def test_20_a_leak_in_the_teamwork(problem):
    faulty, mended = (each["loss"] for each in problem.programs())
    excess = problem.given("excesses are", 3)

    def library(excess):
        width = torch.ones(3, 1)
        return fflib.cumulative_loss(excess[:, None] + width, -99 * width, width).sum()

    assert torch.allclose(gradient(mended, excess), gradient(library, excess))
    assert faulty(excess) == mended(excess)
    pushes = [-gradient(loss, excess) for loss in (mended, faulty)]
    problem.says(excess.cumsum(dim=0), *pushes, faulty(excess))


def test_21_a_short_night(problem):
    day, night = int(problem.given("$k =")), int(problem.given("$n ="))
    rate, mu = problem.given(r"\eta ="), problem.given(r"\mu =")
    shift = tensor(best_excess(day, night))
    factor = optimize.brentq(lambda factor: best_excess(day, factor * night), 1, 10)

    def swing(day, night):
        pushes = np.tile([1] * day + [-day / night] * night, 200)
        weight = -rate * signal.lfilter([1 - mu], [1, -mu], pushes).cumsum()
        return np.ptp(weight[-day - night :])

    short, equal = swing(day, night), swing(*[(day + night) // 2] * 2)
    memory = signal.lfilter([1], [1, -mu], np.ones(5000))[-1]
    problem.says(shift, shift.sigmoid(), factor, memory, short, equal, short / equal)


def test_22_mortal_weights(problem):
    gains = torch.stack([problem.given("with the gains", 2), problem.given("whose gains are", 2)])
    z = problem.given("z =", 2)
    a = (gains * z).relu()
    factors = torch.linalg.solve(torch.diag(gains[1] * z), a[0])
    problem.says(a, cosine_similarity(*a, dim=0), factors)


def test_23_memory(problem):
    depth, kept, read = (problem.given(x) for x in ("A network has", "layer keeps", "takes"))
    groups = problem.given("for groups of"), problem.given("and for groups of")
    problem.says(depth * kept, kept, [depth / n * read + n * kept for n in groups], depth * kept)


def test_24_pipeline(problem):
    stages, parts = (int(problem.given(x)) for x in ("cut into", "uses"))
    turn, ours, delay = (
        problem.given(x) for x in ("a stage takes", "Forward stage takes", "delay of")
    )

    def step(delay):
        """Simulate it: each micro-batch goes up, and then each comes down."""
        free = [0.0] * stages
        for route in (range(stages), range(stages)[::-1]):
            for _ in range(parts):
                arrival = 0.0
                for stage in route:
                    free[stage] = max(free[stage], arrival) + turn / 2
                    arrival = free[stage] + delay
        return free[0]

    even = optimize.brentq(lambda d: step(d) - ours, 0, 100)
    near = step(0) / turn, step(0), 1 - parts * turn / step(0)
    problem.says(*near, step(1) - step(0), even, step(delay), step(delay) / ours)


def test_25_perturbation(problem):
    slopes, size = problem.given("with the slopes", 2), problem.given("each sum by")
    moves = size * tensor(list(product([1, -1], repeat=2)))
    estimates = (moves @ slopes - (-moves) @ slopes)[:, None] * moves / (2 * size**2)
    spread = (estimates - slopes).square().sum(dim=1).mean().sqrt()
    problem.says(estimates[:2], estimates.mean(dim=0), spread)


def test_26_one_step(problem):
    W = torch.stack([problem.given("weights are", 2), problem.given("first unit and", 2)])
    h, other = problem.given("normalised input", 2), problem.given("goodness of the input", 2)

    def after(size):
        return W + size / 2 * torch.outer(W @ h, h)

    wanted = problem.given("goodness of")
    new = after(optimize.brentq(lambda x: (after(x) @ h).square().sum().item() - wanted, 0, 9))
    old_sums, new_sums = W @ other, new @ other
    assert new[1, 1].item() == pytest.approx(2)
    goodness = (W @ h).square().sum()
    problem.says(
        goodness, new.flatten()[:3], old_sums, old_sums @ old_sums, new_sums, new_sums @ new_sums
    )


def test_every_problem_is_checked_and_a_wrong_number_is_caught():
    numbers = [int(name[5:7]) for name in globals() if re.match(r"test_\d\d_", name)]
    assert numbers == list(range(1, len(PROBLEMS) + 1))
    sample = Problem("", r"By eq. 1.18, $\delta_3 = 2(p - t)\,a = -0.27$. **[3]**")
    sample.says(-0.268)
    for wrong in ([0.268], [-0.264], [], [-0.268, 3]):
        with pytest.raises(AssertionError):
            sample.says(*wrong)


def test_the_marks_add_up():
    def by_part(text):
        parts = re.split(r"(?m)^\([a-d]\) ", text)[1:]
        return [sum(map(int, re.findall(r"\*\*\[(\d)\]", part))) for part in parts]

    for question, answer in PROBLEMS:
        assert by_part(question) == by_part(answer), question
        assert f" {sum(by_part(question))} marks." in question
    totals = [sum(by_part(question)) for question, _ in PROBLEMS]
    papers = [totals[:5], totals[5:10], totals[10:15], totals[22:]]
    papers += [[*totals[15:18], n] for n in totals[18:22]]
    assert set(map(sum, papers)) == {int(re.search(r"week carries (\d+) marks", SHEET)[1])}
