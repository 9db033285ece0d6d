"""Forward-Forward as a scikit-learn classifier. It needs the optional extra `sklearn`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import fflib
from fflib.core.examples import Split


class ForwardForwardClassifier(ClassifierMixin, BaseEstimator):
    """Forward-Forward for a table: the label goes beside the features, and erases none.

    The layers learn by SymBa, which has no threshold to tune, and the read-out reads them all.
    Features in different units should be standardised first, as for any neural network.

    Args:
        widths: The number of units in each hidden layer.
        epochs: How many times the training set is shown, each time in a new order.
        batch_size: The most examples in a step.
        learning_rate: Adam's rate for the hidden layers. With 0, only the read-out learns.
        random_state: A seed or a `RandomState`. None draws the seed from NumPy's global state.

    After `fit`, it has these attributes.

    - `classes_`: The labels, in the order of the columns of `predict_proba`.
    - `scale_`: The one number by which all features are divided.
    - `model_`: The trained network. It reads `X / scale_`, and its labels index `classes_`.
    """

    def __init__(
        self,
        widths: Sequence[int] = (100, 100),
        *,
        epochs: int = 30,
        batch_size: int = 32,
        learning_rate: float = 0.003,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.widths = widths
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train a new network on the rows of X and their labels y."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        # The label is a 1 among the features. So that it is heard however many and however large
        # they are, a typical row is given a length of 3.
        self.scale_ = float(np.linalg.norm(X) / len(X) ** 0.5 / 3) or 1.0
        if len(self.classes_) < 2:
            raise ValueError("training needs at least two classes, and the labels have one class")
        rows = torch.from_numpy(X / self.scale_).float()
        run = fflib.train(
            "thesis",
            # Built by hand, it is used as it is: scaling the columns is the pipeline's job.
            fflib.Dataset(tuple(range(len(self.classes_))), Split(rows, torch.from_numpy(labels))),
            widths=self.widths,
            epochs=self.epochs,
            batch_size=self.batch_size,
            optimiser=fflib.Adam(self.learning_rate),
            encoding=fflib.beside,
            objective=fflib.SymBa(),
            peer=0,
            first_read=1,
            shuffle=True,
            seed=check_random_state(self.random_state).randint(2**31 - 1),
            device="cpu",
            progress=False,
        )
        run.model.zero_grad()
        # In float64, a row's probabilities do not depend on the rows that come with it.
        self.model_ = run.model.double()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The read-out's probability of each class, for each row."""
        check_is_fitted(self, "model_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return torch.softmax(self.model_.scores(X / self.scale_), dim=1).numpy()

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
