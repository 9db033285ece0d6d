"""Measure the manual's table of default settings: `python tests/defaults.py`."""

import warnings
from statistics import fmean

import numpy as np
from sklearn.datasets import load_digits, load_sample_images, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

import fflib
from fflib.sklearn import ForwardForwardClassifier

SECTION_4_3 = fflib.recipe("thesis", widths=[100, 100], epochs=10, batch_size=32, shuffle=True).but(
    encoding=fflib.beside, objective=fflib.SymBa(), peer=0, optimiser=fflib.Adam(0.003)
)


def named(name):
    data = fflib.dataset(name)
    parts = [x[:3000] for x in data.train], data.test
    return [(images.flatten(1).numpy(), labels.numpy()) for images, labels in parts]


def split(X, y, standardise=False):
    """Half is for training and a quarter for testing. The rest served to choose the defaults."""
    x, x_test, y, y_test = train_test_split(X, y, test_size=0.25, stratify=y, random_state=0)
    x, _, y, _ = train_test_split(x, y, test_size=1 / 3, stratify=y, random_state=0)
    scale = StandardScaler().fit(x).transform if standardise else np.asarray
    return (scale(x), y), (scale(x_test), y_test)


def patches():
    """Squares of 16 pixels from scikit-learn's two photographs. Each half of each is a class."""
    draw, X = np.random.default_rng(0).integers, []
    for photograph in load_sample_images().images:
        for half in (0, 213):
            for _ in range(750):
                top, left = draw(197) + half, draw(624)
                X.append(photograph[top : top + 16, left : left + 16].transpose(2, 0, 1).ravel())
    return np.array(X) / 255, np.arange(3000) // 750


def models(train, seed):
    yield ForwardForwardClassifier(random_state=seed).fit(*train)
    yield fflib.train(SECTION_4_3, train, seed=seed, progress=False).model
    yield MLPClassifier((100, 100), random_state=seed).fit(*train)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    digits = load_digits()
    for name, (train, (x, y)) in {
        "MNIST": named("mnist"),
        "Fashion-MNIST": named("fashion-mnist"),
        "Digits": split(digits.data / 16, digits.target),
        "Wine": split(*load_wine(return_X_y=True), standardise=True),
        "Colour patches": split(*patches()),
    }.items():
        errors = [[100 * np.mean(m.predict(x) != y) for m in models(train, s)] for s in range(3)]
        cells = [f"{fmean(each):.1f} ({max(each):.1f})" for each in zip(*errors)]
        print("|", " | ".join([name, f"{len(train[1]):,}", f"{len(y):,}", *cells]), "|", flush=True)
