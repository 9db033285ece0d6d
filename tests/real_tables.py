"""Measure the manual's comparison on real tables: `python tests/real_tables.py FOLDER`.

The folder holds penguins.csv, titanic.csv, tips.csv and mpg.csv, from the repository
mwaskom/seaborn-data. The other tables come with scikit-learn.
"""

import sys
import tempfile
import warnings
from pathlib import Path
from statistics import fmean

import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fflib

SEABORN = {"penguins": "species", "titanic": "survived", "tips": "time", "mpg": "origin"}


def tables(seaborn, scratch):
    """Each table's name, its frame, and the data set that `--data FILE --label NAME` reads."""
    frames = {name: pd.read_csv(Path(seaborn, f"{name}.csv")) for name in SEABORN}
    del frames["titanic"]["alive"]  # It is the label over again.
    for name in ("iris", "wine", "breast_cancer", "digits"):
        frames[name] = getattr(datasets, f"load_{name}")(as_frame=True).frame
    for name, frame in frames.items():
        frame.to_csv(path := Path(scratch, f"{name}.csv"), index=False)
        yield name, frame, fflib.dataset(path, SEABORN.get(name, "target"))


def mlp_error(frame, data, seed, split="test"):
    """On the same rows and columns, in scikit-learn's usual pipeline."""
    X, y = frame.drop(columns=[data.label, "name"], errors="ignore"), frame[data.label]
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=words
    )
    pipeline = make_pipeline(columns, MLPClassifier(max_iter=1000, random_state=seed))
    train, held = data.rows["train"].numpy(), data.rows[split].numpy()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        pipeline.fit(X.iloc[train], y.iloc[train])
    return 100 * (1 - pipeline.score(X.iloc[held], y.iloc[held]))


def our_error(data, seed):
    return fflib.evaluate(fflib.train("thesis", data, seed=seed).model, data)["test_error"]


if __name__ == "__main__":
    means = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, frame, data in tables(sys.argv[1], scratch):
            errors = [(our_error(data, seed), mlp_error(frame, data, seed)) for seed in range(3)]
            means.append([fmean(each) for each in zip(*errors)])
            sizes = f"{len(data.train.labels):,} | {len(data.test.labels)}"
            print(f"| {name} | {sizes} | {means[-1][0]:.1f} | {means[-1][1]:.1f} |", flush=True)
    print("| Mean | | | {:.1f} | {:.1f} |".format(*map(fmean, zip(*means))))
