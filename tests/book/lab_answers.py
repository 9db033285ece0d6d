"""Answers that a student might give to the labs."""

# Slips, as changes to the solution: (function, old text, new text, words of the advice).
RMS = "(x.square().mean(dim=1, keepdim=True).sqrt() + 1e-8)"
DRAW = "(labels + torch.randint(1, 10, labels.shape)) % 10"
CLASH = "torch.where((r := torch.randint(10, labels.shape)) == labels, r + 1, r)"
CODE = "torch.cat([torch.eye(10)[labels], images[:, 10:]], dim=1)"
ADD = "totals[:, label] += a.square().sum(dim=1)"
WELCH = "(v1 + v2) ** 2 / (v1**2 / (n1 - 1) + v2**2 / (n2 - 1))"
POOLED = "(((n1 - 1) * n1 * v1 + (n2 - 1) * n2 * v2) / (n1 + n2 - 2) * (1 / n1 + 1 / n2)) ** 0.5"
SLIPS = [
    ("overlay", "torch.eye(10)", "torch.eye(10).double()", "cannot use torch.float64"),
    ("belief", "a.square()", "a.double().square()", "cannot use torch.float64"),
    ("overlay", CODE, "fflib.overlay(images, torch.eye(10)[labels])", "no overlay from fflib"),
    ("normalise", f"x / {RMS}", "fflib.normalise(x)", "no normalise from fflib"),
    ("soft_loss", "return", "return fflib.threshold_loss(positive, negative, width) #", "fflib"),
    ("interval", "gap - half, gap + half", "fflib.runs.intervals.interval(changed)", "fflib"),
    ("overlay", "images[:, 10:]", "images", "replace ten pixels"),
    ("overlay", "images[:, 10:]", "images[:, :-10]", "Only ten pixels"),
    ("overlay", "torch.eye(10)[labels]", "torch.eye(10)[labels] + images[:, :10]", "do not add"),
    ("overlay", "torch.eye(10)[labels]", "torch.nn.functional.one_hot(labels)", "shape should"),
    ("overlay", CODE, "images.scatter(1, labels[:, None], 1)", "other nine"),
    ("overlay", f"return {CODE}", "images[:, :10] = torch.eye(10)[labels]; return images", "copy"),
    (
        "overlay",
        f"return {CODE}",
        "x = images.clone(); x[:, :10] = 0; x[:, labels] = 1; return x",
        "every label",
    ),
    ("wrong_labels", "randint(1, 10", "randint(0, 10", "true label"),
    ("wrong_labels", "randint(1, 10", "randint(1, 9", "never appear"),
    ("wrong_labels", "labels.shape", "(1,)", "Draw for each example"),
    ("wrong_labels", "labels.shape", "len(labels)", "takes a shape"),
    ("wrong_labels", " % 10", "", "0 to 9"),
    ("wrong_labels", DRAW, CLASH, "0 to 9"),
    ("wrong_labels", DRAW, f"{CLASH} % 10", "more often"),
    ("wrong_labels", DRAW, "labels[torch.randperm(len(labels))]", "true label"),
    ("wrong_labels", DRAW, "(labels + 1 + torch.arange(len(labels)) % 9) % 10", "afresh"),
    ("wrong_labels", DRAW, f"({DRAW}).float()", "whole numbers"),
    ("wrong_labels", DRAW, f"({DRAW}).tolist()", "This is a list"),
    ("normalise", ".mean(dim=1, keepdim=True)", ".sum(dim=1, keepdim=True)", "not their sum"),
    ("normalise", "mean(dim=1, keepdim=True)", "sum(1, True).div(len(x))", "counts the examples"),
    ("normalise", ", keepdim=True", "", "keepdim"),
    ("normalise", "dim=1, keepdim=True", "", "its own divisor"),
    ("normalise", "dim=1", "dim=0", "columns"),
    ("normalise", ".sqrt()", "", "square root"),
    ("normalise", " + 1e-8", "", "row of zeros"),
    ("normalise", RMS, "x.std(dim=1, keepdim=True)", "standard deviation"),
    ("normalise", RMS, "x.abs().mean(dim=1, keepdim=True)", "formula"),
    ("normalise", f"return x / {RMS}", f"x /= {RMS}; return x", "copy"),
    ("forward", "relu(h @ W + b)", "relu(h @ W) + b", "inside the relu"),
    ("forward", "relu(h @", "relu(x @", "normalised input"),
    ("forward", "torch.relu", "", "Apply the relu"),
    ("forward", " + b", "", "Add the biases"),
    ("forward", "h @ W", "W @ h", "inputs by units"),
    ("forward", "return h,", "return x,", "after normalising"),
    ("forward", "return h,", "return", "two tensors"),
    ("forward", "h, torch.relu(h @ W + b)", "torch.relu(h @ W + b), h", "h first"),
    ("forward", "torch.relu(h @ W + b)", "normalise(torch.relu(h @ W + b))", "Do not normalise"),
    ("belief", ".square()", "", "Square"),
    ("belief", ".sum(", ".mean(", "average"),
    ("belief", "dim=1", "", "shape should"),
    ("belief", "dim=1", "dim=1, keepdim=True", "keepdim"),
    ("belief", " - a.shape[1]", "", "Subtract the threshold"),
    ("belief", "a.shape[1]", "len(a)", "counts the units"),
    ("belief", " / temperature", "", "temperature"),
    ("belief", "torch.sigmoid", "", "sigmoid"),
    ("gradients", "belief(a) - t", "t - belief(a)", "sign is reversed"),
    ("gradients", "belief(a) - t", "belief(a) - 1", "when t is 0"),
    ("gradients", " / len(h)", "", "For W, that is the sum"),
    ("gradients", "delta.mean", "delta.sum", "For b, that is the sum"),
    ("gradients", "2 / temperature * ", "", "2 / T"),
    ("gradients", "2 / temperature", "1 / temperature", "factor 2 is"),
    ("gradients", "2 / temperature", "2", "Divide by the temperature"),
    ("gradients", "h.T @ delta", "delta.T @ h", "inputs by units"),
    ("gradients", "[:, None] * a", "[:, None] * (a > 0)", "gradient for W"),
    ("gradients", "[:, None]", "", "column"),
    ("classify", "sum(dim=1)", "sum()", "pass dim=1"),
    ("classify", "argmax(dim=1)", "argmax()", "each `dim`"),
    ("classify", ".square()", "", "Square"),
    ("classify", ".sum(", ".mean(", "average"),
    ("classify", "_, a = forward(a, W, b)", "a = torch.relu(a @ W + b)", "normalise"),
    ("classify", "a.square().sum(dim=1)", "belief(a)", "not the beliefs"),
    ("classify", "forward(a,", "forward(overlay(images, label),", "Only the first layer"),
    ("classify", "] +=", "] =", "not just the last"),
    ("classify", "in network:", "in network[:1]:", "not just the first"),
    ("classify", ADD, f"{ADD} * (W is not network[0][0])", "first layer too"),
    ("classify", "argmax", "argmin", "most goodness"),
    ("classify", "range(10)", "range(1, 10)", "all ten"),
    ("classify", "range(10)", "range(9)", "all ten"),
    ("soft_loss", "width - negative", "negative - width", "1 - p"),
    ("soft_loss", "return", "positive, negative = negative, positive; return", "high goodness"),
    ("soft_loss", "return", "width = 0; return", "threshold"),
    ("soft_loss", " / temperature", "", "Divide by the temperature"),
    ("soft_loss", "torch.nn.functional.logsigmoid", "lambda x: x.sigmoid().log()", "infinite"),
    ("soft_loss", "torch.nn.functional.logsigmoid", "lambda x: -x.sigmoid().log()", "sign"),
    ("soft_loss", "torch.nn.functional.logsigmoid", "lambda x: x.sigmoid().log() / 2", "average"),
    ("soft_loss", "torch.nn.functional.logsigmoid", "lambda x: x.sigmoid().mean()", "no mean"),
    ("soft_loss", "torch.nn.functional.logsigmoid", "lambda x: x.detach()", "gradient"),
    ("soft_loss", "torch.nn.functional.logsigmoid", "torch.sigmoid", "formula"),
    ("search", "[0, *rates]", "rates", "control"),
    ("search", "[0, *rates]", "[0, 0.002]", "rates that you are given"),
    ("search", '"objective": objectives, ', "", "Vary"),
    ("search", ": objectives", ": objectives[:1]", "objectives that you are given"),
    ("search", "seeds=2", "seeds=1", "two seeds"),
    ("search", ", data=data", "", "data=data"),
    ("search", "data=data", "data=data, batch_size=60", "no other change"),
    ("choose", "rows.summary()", 'rows.summary("test_error")', "on validation"),
    ("choose", 'each["rate"] > 0 and ', "", "control"),
    ("choose", ' and not each["diverged"]', "", "diverged"),
    ("choose", ' if each["objective"] == name', "", "objective that is named"),
    ("choose", "min(", "max(", "highest"),
    ("choose", ')["rate"]', ')["mean"]', "one of the rates"),
    (
        "choose",
        'each["mean"])',
        'min(r["validation_error"] for r in rows if each.items() >= {("rate", r["rate"]), '
        '("objective", r["objective"])}))',
        "lucky seed",
    ),
    ("trial", "test_error", "validation_error", "Report the test"),
    ("trial", "seeds=5", "seeds=3", "five errors"),
    ("trial", "seeds=5", "seeds=range(1, 6)", "seeds 0 to 4"),
    ("trial", ", rate=rate", "", "objective and rate"),
    ("trial", ", objective=objective", "", "objective and rate"),
    ("trial", '[run["test_error"] for run in runs]', "runs", "not the rows"),
    ("interval", "scipy.stats.t.ppf(0.975, f)", "1.96", "Student"),
    ("interval", "0.975", "0.95", "97.5th"),
    ("interval", "import mean, variance", "import mean, pvariance as variance", "sample variance"),
    ("interval", " / n1, variance(changed) / n2", ", variance(changed)", "number of seeds"),
    ("interval", WELCH, "n1 + n2 - 2", "degrees of freedom"),
    ("interval", "f) * (v1 + v2) ** 0.5", f"n1 + n2 - 2) * {POOLED}", "pool"),
    ("interval", " ** 0.5", "", "formula"),
    ("interval", "mean(baseline) - mean(changed)", "mean(changed) - mean(baseline)", "minus"),
    ("interval", "gap - half, gap + half", "gap + half, gap - half", "low end first"),
    ("interval", "gap - half, gap + half", "-half, half", "Centre"),
    ("verdict", "low > 0", "low + high > 0", "not enough"),
    ("verdict", "low > 0", "low >= 0", "ends at zero"),
    ("verdict", "high < 0", "low < 0", "no evidence against"),
    ("verdict", "high < 0", "False", "against the claim"),
    ("verdict", '"inconclusive"', '"unclear"', "one of"),
]

# Right answers that share little with the solution: (function, body).
RIGHT = [
    ("overlay", "x = images.clone(); x[:, :10] = 0; x[range(len(x)), labels] = 1; return x"),
    # torch warns of this way to copy, and nbgrader gives no marks to a cell that warns.
    ("overlay", "x = torch.tensor(images); x[:, :10] = torch.eye(10)[labels]; return x"),
    ("wrong_labels", "r = torch.randint(9, labels.shape); return r + (r >= labels)"),
    ("wrong_labels", "return torch.multinomial(1 - torch.eye(10)[labels], 1)[:, 0]"),
    ("normalise", "return x * (x.pow(2).mean(-1, keepdim=True) + 1e-8).rsqrt()"),
    ("normalise", "return torch.nn.functional.normalize(x) * x.shape[1] ** 0.5"),
    ("normalise", "return torch.stack([r / ((r @ r / len(r)) ** 0.5 + 1e-8) for r in x])"),
    ("forward", "return [normalise(x), torch.addmm(b, normalise(x), W).clamp(min=0)]"),
    ("belief", "return 1 / (1 + torch.exp((a.size(1) - (a * a).sum(-1)) / temperature))"),
    ("belief", "return ((a.double() ** 2 - 1).sum(1) / 20).sigmoid().float()"),
    (
        "gradients",
        "d = (a.T * (belief(a) - t)).T / 10\n"
        "return (h[:, :, None] * d[:, None]).mean(0), d.sum(0) / len(d)",
    ),
    (
        "classify",
        "x = overlay(images.repeat(10, 1), torch.arange(10).repeat_interleave(len(images)))\n"
        "G = sum((x := forward(x, *layer)[1]).norm(dim=1) ** 2 for layer in network)\n"
        "return G.view(10, -1).max(dim=0).indices",
    ),
    (
        "classify",
        "def G(x):\n"
        "    return sum((x := (normalise(x) @ W + b).relu()).square().sum() for W, b in network)\n"
        "best = [max(range(10), key=lambda k: G(overlay(x[None], k))) for x in images]\n"
        "return torch.tensor(best)",
    ),
    (
        "soft_loss",
        "softplus = torch.nn.functional.softplus\n"
        "return softplus((width - positive) / 20) + softplus((negative - width) / 20)",
    ),
    (
        "search",
        "rates.append(0.0)\n"
        "grid = dict(rate=rates, objective=objectives)\n"
        "return fflib.sweep(recipe, grid, seeds=[1, 0], data=data)",
    ),
    (
        "choose",
        "errors = {}\n"
        "for row in rows:\n"
        "    if row['objective'] == name and row['rate']:\n"
        "        errors.setdefault(row['rate'], []).append(row['validation_error'] or torch.inf)\n"
        "return sorted(errors, key=lambda rate: sum(errors[rate]))[0]",
    ),
    (
        "trial",
        "mine = recipe.but(objective=objective, rate=rate)\n"
        "return [fflib.train(mine, data, seed=s).model.error(data.test) for s in range(5)]",
    ),
    (
        "interval",
        "from scipy.stats import ttest_ind\n"
        "return ttest_ind(baseline, changed, equal_var=False).confidence_interval()",
    ),
    ("verdict", "return ['inconclusive', 'reproduced', 'not reproduced'][(low > 0) - (high < 0)]"),
]
