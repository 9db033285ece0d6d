"""One recipe, trained with one seed."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from fflib.core.classifier import Classifier, require_model
from fflib.core.examples import Dataset, Split, altered
from fflib.core.labels import beside, overlay
from fflib.core.loop import random_stream
from fflib.core.optimisers import flush_denormals
from fflib.core.recipe import Recipe
from fflib.data.inputs import Inputs
from fflib.data.preprocessor import Fitted
from fflib.data.sources import dataset
from fflib.engine import choose_device, choose_engine
from fflib.engine.seeding import seeded
from fflib.errors import Diverged, InputError, as_path, enough_memory, require_count, require_room
from fflib.pipeline import Leader, is_follower, pipeline_of
from fflib.runs import catalogue, fine_tuning, health, migration, preflight
from fflib.runs.adapting import adaptations
from fflib.runs.checkpoints import restore_checkpoint, save_checkpoint
from fflib.runs.files import checksum, read_tensors
from fflib.runs.fingerprint import alike, fingerprint
from fflib.runs.models import save
from fflib.runs.origins import data_for, seen_by
from fflib.runs.preflight import rates_of, refuse_schedulers

CHECKPOINT, MODEL = "checkpoint.safetensors", "model.safetensors"


class Run:
    """A training run. Iterate over it to train: it yields an entry of `history` for each epoch.

    If something looks wrong at its start or its end, it gives a `HealthWarning`.

    Args:
        recipe: A recipe or its name.
        data: Anything that `fflib.dataset` takes or returns. By default, that which `model` was
            trained on, or else the recipe's.
        seed: Decides the initial weights and every random draw.
        device: "auto", "cpu", "cuda" or "mps".
        engine: "fast", "fast-float32", "plain", or on CUDA the experimental "graph".
        out: A folder for a checkpoint after every epoch, and for the model at the end.
        resume: Go on from the checkpoint in `out`, if there is one.
        model: A trained model to start from. It brings its own widths, layers and encoding, and
            is itself left as it is. The optimisers and the schedule start afresh.
        label: The name of the label's column, if `data` is a table.
        stages: The number of processes among which the layers are shared out, as a pipeline.
        changes: Settings of the recipe to change, such as `epochs=3`.

    Attributes:
        adapted: The settings that were changed to suit the data. Those that you chose never are.
        model: The model, as far as it has been trained.
        history: For each epoch: `epoch`; the mean `costs`, with each layer's `positive` and
            `negative` goodness if a step makes both passes; `validation_error` by the model's
            cheapest method; and the `seconds` since the first step.
        checkpoint_seconds: The least time between checkpoints, apart from the first and the last.
    """

    checkpoint_seconds: float = 0

    @enough_memory()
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
        model: Classifier | None = None,
        label: str | None = None,
        stages: int = 1,
        **changes: Any,
    ) -> None:
        require_count("seed", seed, least=0)
        self.recipe, self.seed = catalogue.recipe(recipe, **changes), int(seed)
        require_count("stages", stages)
        self.device = choose_device("cpu" if stages > 1 and device == "auto" else str(device))
        new_learner = choose_engine(engine, self.device)
        if stages > 1:
            new_learner = pipeline_of(stages, engine, self.device)
            out, resume = (None, False) if is_follower() else (out, resume)
        if model is not None:
            require_model(model)
            self.recipe = self.recipe.but(**fine_tuning.settings_of(model, self.recipe, changes))
        self._out = None if out is None else as_path("out", out)
        begun = self._out / CHECKPOINT if resume and self._out else None
        header = read_tensors(begun)[0] if begun and begun.is_file() else None
        self.recipe = migration.as_begun(self.recipe, header) if header else self.recipe
        origin, preprocessor = self._take(data, label, model, header)
        inputs = Dataset(self.data.classes, self._train)  # as the network sees them
        if "split" not in origin:  # Formats 1 and 2 adapted nothing else.
            tabled = preprocessor.width and self.recipe.settings["method"].get("encoding")
            self.adapted = {"encoding": beside} if tabled == overlay.__name__ else {}
        elif self.data.name == self.recipe.data:
            self.adapted = {}
        else:
            self.adapted = adaptations(self.recipe, inputs, preprocessor.width > 0)
        self.recipe = replace(self.recipe.but(**self.adapted), chosen=self.recipe.chosen)
        require_room(inputs.shape, getattr(self.recipe.method, "widths", ()))
        with seeded(self.seed, 0, self.device):
            self.model = self.recipe.method.build(inputs, random_stream(seed, 0)).eval()
            self.model.preprocessor, self.model.origin = preprocessor, origin
            preflight.try_layers(self.model, self.recipe.method)
            if model is not None:
                fine_tuning.copy_weights(model, self.model)
            self.model.hashes = seen_by(self.model, self.data, model)
            self._learner = new_learner(self.recipe, self.model.to(self.device), seed)
            self._rates = rates_of(self._learner.optimisers)
            refuse_schedulers(self._learner.optimisers, self._rates)
            health.warn(health.before_training(self.recipe, inputs, self.model))
        self.history: list[dict[str, Any]] = []
        self._mid_epoch, self._steps = False, 0
        if self._out:
            examples = {name: x.numpy() for name, x in self._train._asdict().items()}
            data_sum = checksum(str(self.data.classes), examples)[:12]
            run: dict[str, Any] = {"seed": self.seed, "engine": engine, "data": data_sum}
            run["starting model"] = model and fine_tuning.weights_checksum(model)
            run["pipelined"] = stages > 1
            self._identity = self.recipe.settings | run
            self._fingerprints = {self.device.type: self.fingerprint()}
            self._open(self._out, resume)
        elif resume:
            raise InputError("to resume, name the run's folder with out")

    def _take(
        self, source: Any, label: str | None, model: Classifier | None, header: Any
    ) -> tuple[dict[str, Any], Fitted]:
        """Read the data and transform the training split. Return the origin and preprocessor."""
        if source is None and not (model and model.origin):
            source = self.recipe.data
        data = dataset(source, label) if model is None else data_for(model, source, label)
        fitted = (model or data.train).preprocessor
        origin = {"name": data.name, "label": data.label, "split": "by content"}
        if header and migration.is_old(header.get("origin")):
            data, fitted = migration.as_it_was(data, header), migration.preprocessor_in(header)
            del origin["split"]
        if not isinstance(fitted, Fitted):  # A data set that was built by hand is used as it is.
            fitted = Fitted(inputs=Inputs.of(data.train.images))
        batch = fitted.read(data.train, model.shape if model else data.shape)
        if model is not None:
            fitted.warn_if_unlike(batch)
        self.data, self._train = data, Split(fitted.transform(batch).float(), data.train.labels)
        return origin, fitted

    def _open(self, out: Path, resume: bool) -> None:
        if resume and (out / CHECKPOINT).exists():
            known = self._identity, self._fingerprints
            self.history = restore_checkpoint(out / CHECKPOINT, self._learner, *known)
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

    def fingerprint(self) -> list[float]:
        """What two seeded steps do. It is empty if they are not repeatable, and so tell nothing."""
        given = self.recipe, Dataset(self.data.classes, self._train), self.device
        first, again = fingerprint(*given), fingerprint(*given)
        return first if alike(first, again) else []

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
        images, labels = (x.to(self.device) for x in self._train)
        saved = time.perf_counter()
        start = saved - self.train_seconds
        self._mid_epoch = True
        while learner.epoch < self.recipe.epochs:
            refuse_schedulers(learner.optimisers, self._rates)
            with seeded(self.seed, learner.epoch + 1, self.device), enough_memory():
                costs = next(learner.epochs(images, labels))
                seconds = time.perf_counter() - start
                error = validation and learner.error(validation, self.model.methods[0])
            self._rates = rates_of(learner.optimisers)
            entry: dict[str, Any] = {"epoch": learner.epoch, "costs": costs, "seconds": seconds}
            entry["validation_error"] = error
            self.history.append(entry)
            due = time.perf_counter() - saved >= self.checkpoint_seconds
            if self._out and (due or learner.epoch in (1, self.recipe.epochs)):
                self._save_checkpoint(self._out / CHECKPOINT)
                saved = time.perf_counter()
            self._mid_epoch = False
            yield entry
            self._mid_epoch = True
        self._mid_epoch = False
        with seeded(self.seed, 0, self.device):
            if self.model.classes:
                examples = 100_000 // len(self.model.classes)  # Each class may cost a pass.
                self.model.calibrate(health.sample(validation or self.data.train, examples))
            if self._out:
                save(self.model, self._out / MODEL)
            error = self.history[-1]["validation_error"]
            health.warn(health.after_training(learner, self.data, error))

    @enough_memory()
    def step(self, inputs: Any, labels: Any = None) -> dict[str, Any]:
        """Learn from one batch of a stream, at the recipe's full rates, and return its costs.

        The optimisers keep their state, and nothing else is kept: no history, no checkpoint, and no
        note of the examples, so test on others. Name any labels that are still to come with
        `fflib.dataset(..., classes=...)`.
        """
        model, learner = self.model, self._learner
        if isinstance(learner, Leader):
            raise InputError("a pipeline trains whole epochs; to step, leave out stages")
        images = model.prepare(inputs).to(self.device)
        if labels is None and model.classes:
            raise InputError("this run learns from labels, so give one for each example")
        known = model.preprocessor.targets(labels, model.classes) if model.classes else None
        targets = torch.zeros(len(images)).long() if known is None else known
        if len(targets) != len(images):
            raise InputError(f"there are {len(images)} examples but {len(targets)} labels")
        self._steps += 1
        stream = self.recipe.epochs + self._steps  # No epoch draws the same numbers.
        with seeded(self.seed, stream, self.device):
            generator = random_stream(self.seed, stream, self.device)
            if self.recipe.augment:
                images = altered("augment", self.recipe.augment, images, generator)
            model.train()
            costs = learner.step(images, targets.to(self.device), 1.0, generator)
            model.eval().temperature = None  # It was fitted to other weights.
        self._rates = rates_of(learner.optimisers)
        if self._steps % 100 == 0:
            flush_denormals(learner.optimisers)
        if not all(cost.isfinite().all() for cost in costs.values()):
            raise Diverged(f"training diverged in step {self._steps}; lower the learning rate")
        return {name: cost.tolist() for name, cost in costs.items()}

    def _save_checkpoint(self, path: Path) -> None:
        if len(self.history) == 1 and path.exists():
            raise InputError(f"another run has started in {path.parent}; choose another folder")
        save_checkpoint(path, self._learner, self._identity, self.history, self._fingerprints)


def train(recipe: str | Recipe, data: Any = None, *, progress: bool = True, **options: Any) -> Run:
    """Train to the end, and return the finished `Run`. It takes the arguments of `Run`.

    The progress bar shows only on a terminal.
    """
    return finish(Run(recipe, data, **options), progress)


def finish(run: Run, progress: bool = True) -> Run:
    done, hide = len(run.history), None if progress else True
    with tqdm(total=run.recipe.epochs, initial=done, unit="epoch", disable=hide) as bar:
        for entry in run:
            if entry["validation_error"] is not None:
                bar.set_postfix_str(f"validation error {entry['validation_error']:.2f}%", False)
            bar.update()
    return run
