"""One recipe, trained with one seed."""

import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from fflib.core.classifier import Classifier
from fflib.core.inputs import Inputs
from fflib.core.loop import Learner, random_stream
from fflib.core.recipe import Recipe
from fflib.data.sources import dataset
from fflib.engine import choose_device, choose_engine
from fflib.errors import InputError, as_path, require_count, require_room
from fflib.runs import catalogue
from fflib.runs.checkpoints import restore_checkpoint, save_checkpoint
from fflib.runs.files import checksum
from fflib.runs.models import save
from fflib.runs.trial import try_layers

CHECKPOINT, MODEL = "checkpoint.safetensors", "model.safetensors"


@contextmanager
def seeded(seed: int, epoch: int, device: torch.device) -> Iterator[None]:
    """For a while, seed torch's own generator too. `nn.Dropout` and the like draw from it."""
    own_seed = random_stream(seed, epoch).initial_seed() + 1
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus), torch.inference_mode(False):
        torch.default_generator.manual_seed(own_seed)
        if gpus:
            torch.cuda.manual_seed(own_seed)
        yield


class Run:
    """A training run. Iterate over it to train: it yields an entry of `history` for each epoch.

    Args:
        recipe: A recipe or its name.
        data: Anything that `fflib.dataset` takes or returns. By default, the recipe's.
        seed: Decides the initial weights and every random draw.
        device: "auto", "cpu", "cuda" or "mps".
        engine: "fast", "plain", or on CUDA the experimental "graph".
        out: A folder for a checkpoint after every epoch, and for the model at the end.
        resume: Go on from the checkpoint in `out`, if there is one.
        changes: Settings of the recipe to change, such as `epochs=3`.

    Attributes:
        model: The model, as far as it has been trained.
        history: For each epoch: `epoch`, the mean `costs`, `validation_error` by the model's
            cheapest method, and the `seconds` since the first step.
    """

    def __init__(
        self,
        recipe: str | Recipe,
        data: Any = None,
        *,
        seed: int = 0,
        device: str = "auto",
        engine: str = "fast",
        out: str | Path | None = None,
        resume: bool = False,
        **changes: Any,
    ) -> None:
        require_count("seed", seed, least=0)
        self.recipe, self.seed = catalogue.recipe(recipe, **changes), int(seed)
        self.device = choose_device(str(device))
        operations = choose_engine(engine, self.device)
        self.data = dataset(self.recipe.data if data is None else data)
        require_room(self.data.shape, getattr(self.recipe.method, "widths", ()))
        labels = self.data.train.labels
        in_blocks = len(labels.unique_consecutive()) == len(self.data.classes)
        if in_blocks and len(labels) > self.recipe.batch_size and not self.recipe.shuffle:
            warnings.warn(
                "the examples are sorted by class; in Python, pass shuffle=True", stacklevel=2
            )
        with seeded(self.seed, 0, self.device):
            self.model = self.recipe.method.build(self.data, random_stream(seed, 0)).eval()
            self.model.inputs = Inputs.of(self.data.train.images)
            try_layers(self.model, getattr(self.recipe.method, "peer", 0))
            self._learner = Learner(self.recipe, self.model.to(self.device), operations, seed)
        self.history: list[dict[str, Any]] = []
        self._out = None if out is None else as_path("out", out)
        self._mid_epoch = False
        if self._out:
            examples = {name: x.numpy() for name, x in self.data.train._asdict().items()}
            data_sum = checksum(str(self.data.classes), examples)[:12]
            run = {"seed": self.seed, "engine": engine, "data": data_sum}
            self._identity = self.recipe.settings | run
            self._open(self._out, resume)
        elif resume:
            raise InputError("to resume, name the run's folder with out")

    def _open(self, out: Path, resume: bool) -> None:
        if resume and (out / CHECKPOINT).exists():
            self.history = restore_checkpoint(out / CHECKPOINT, self._learner, self._identity)
        elif (out / CHECKPOINT).exists():
            raise InputError(f"{out} holds an earlier run; resume it, or choose another folder")
        elif (out / MODEL).exists():
            raise InputError(f"{out} holds a model and no checkpoint; choose another folder")
        elif out.is_file():
            raise InputError(f"{out} is a file, and a run needs a folder")
        try:  # Find out now, and not after the first epoch.
            out.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=out).close()
        except OSError as error:
            raise InputError(f"cannot write in {out}: {error.strerror}") from None
        for leftover in out.glob(".*.safetensors.*.partial"):
            leftover.unlink()

    @property
    def train_seconds(self) -> float:
        """The time from the first step to the last, over all the sittings of a resumed run."""
        return self.history[-1]["seconds"] if self.history else 0.0

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if self._mid_epoch:
            raise InputError(
                "this run stopped inside an epoch; make a new one, and resume if it had a folder"
            )
        learner, validation = self._learner, self.data.validation
        images, labels = (x.to(self.device) for x in self.data.train)
        start = time.perf_counter() - self.train_seconds
        self._mid_epoch = True
        while learner.epoch < self.recipe.epochs:
            with seeded(self.seed, learner.epoch + 1, self.device):
                costs = next(learner.epochs(images, labels))
            seconds = time.perf_counter() - start
            entry = {"epoch": learner.epoch, "costs": costs, "seconds": seconds}
            entry["validation_error"] = validation and self.model.error(
                validation, self.model.methods[0], learner.engine
            )
            self.history.append(entry)
            if self._out:
                self._save_checkpoint(self._out / CHECKPOINT)
            self._mid_epoch = False
            yield entry
            self._mid_epoch = True
        self._mid_epoch = False
        if self._out:
            save(self.model, self._out / MODEL)

    def _save_checkpoint(self, path: Path) -> None:
        if len(self.history) == 1 and path.exists():
            raise InputError(f"another run has started in {path.parent}; choose another folder")
        save_checkpoint(path, self._learner, self._identity, self.history)


def train(recipe: str | Recipe, data: Any = None, *, progress: bool = True, **options: Any) -> Run:
    """Train to the end, and return the finished `Run`. It takes the arguments of `Run`.

    The progress bar shows only on a terminal.
    """
    run = Run(recipe, data, **options)
    done, hide = len(run.history), None if progress else True
    with tqdm(total=run.recipe.epochs, initial=done, unit="epoch", disable=hide) as bar:
        for entry in run:
            if entry["validation_error"] is not None:
                bar.set_postfix_str(f"validation error {entry['validation_error']:.2f}%", False)
            bar.update()
    return run


def evaluate(model: Classifier, data: Any = "mnist") -> dict[str, Any]:
    """Error rates in percent, computed in full precision.

    `errors[method][split]` has every method on the validation and the test split, and
    `test_error` is that of the model's own method.
    """
    data = dataset(data)
    if not data.held_out:
        raise InputError("this data set has no validation or test split to evaluate on")
    errors = {
        method: {name: model.error(split, method) for name, split in data.held_out.items()}
        for method in model.methods
    }
    return {"test_error": errors[model.classify].get("test"), "errors": errors}
