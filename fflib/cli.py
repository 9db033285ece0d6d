"""The `fflib` command: a thin layer over the Python interface."""

import io
import json
import math
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import torch
import typer
from typer import Argument, Option

import fflib
from fflib import interrupt
from fflib.assignments import as_changes, as_grid
from fflib.core.recipe import describe
from fflib.disk import write_atomically
from fflib.engine import choose_device, choose_engine
from fflib.errors import InputError, enough_memory, parse_widths, require_choice
from fflib.experiments import bench as benchmark
from fflib.experiments import reproduce as recorder
from fflib.experiments.records import RECORDS
from fflib.runs.catalogue import from_file
from fflib.runs.jobs import run_all
from fflib.runs.run import MODEL, finish
from fflib.studies.missing import Missing
from fflib.studies.missing import missing as missing_runs
from fflib.studies.parts import SOURCES
from fflib.version import __version__

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

UsageError: Any = typer.BadParameter.__base__  # Not every release of typer exports it.

Json = Annotated[bool, Option("--json", help="Print one JSON value and nothing else.")]
Data = Annotated[
    str | None,
    Option(
        help="mnist, fashion-mnist, cifar-10 or aesop; a CSV, TSV or Excel table; a text; an .npz "
        "file; or a folder of class folders or IDX files."
    ),
]
Label = Annotated[str | None, Option(help="The name of the label's column, in a table.")]
Own = Annotated[
    list[str] | None,
    Option(help="A part of your own that the model needs, such as kind=mine.py:Mine."),
]
Device = Annotated[str, Option(help="auto, cpu, cuda or mps.")]
Epochs = Annotated[int | None, Option(help="Instead of the recipe's.")]
Widths = Annotated[str | None, Option(help="Instead of the recipe's, as in 500,500.")]


def report(value: Any, as_json: bool, lines: Iterable[str]) -> None:
    print(json.dumps(value) if as_json else "\n".join(lines))


def size_changes(epochs: int | None, widths: str | None) -> dict[str, Any]:
    changes = {"epochs": epochs, "widths": None if widths is None else parse_widths(widths)}
    return {name: value for name, value in changes.items() if value is not None}


def open_model(name: str, own: list[str] | None = None) -> fflib.Classifier:
    if name in [each.name for each in fflib.recipes()] and not Path(name).is_file():
        return fflib.pretrained(name)
    places = dict(each.partition("=")[::2] for each in own or ())
    for part in places:
        require_choice("part for --own:", part, ["kind", "layer", "encoding", "stack"])
    return fflib.load(name, **{part: from_file(place) for part, place in places.items()})


def require_table(data: str | None, label: str | None) -> None:
    if label is not None and data is None:
        raise InputError("--label names a column of a table, so it needs --data")


def error_lines(result: dict[str, Any], data: str) -> list[str]:
    error, examples = result["test_error"], result["examples"]
    lines = [f"Test error on {data}: " + ("no test examples" if error is None else f"{error:.2f}%")]
    for method, errors in result["errors"].items():
        lines.append(f"  {method:8}" + "   ".join(f"{k} {v:.2f}%" for k, v in errors.items()))
    if worst := sorted(result["class_errors"].items(), key=lambda item: -item[1])[:10]:
        lines.append("  Classes, the worst first: " + ", ".join(f"{k} {v:.1f}%" for k, v in worst))
    return [*lines, "  Examples: " + ", ".join(f"{n} {name}" for name, n in examples.items() if n)]


def without_infinities(scores: Any) -> Any:
    """JSON has none, and that is the hybrid method's score for a label that it skips."""
    if isinstance(scores, list):  # of scores, or of a list of them for each digit
        return list(map(without_infinities, scores))
    return scores if math.isfinite(scores) else None


def show_version(asked: bool) -> None:
    if asked:
        print("fflib", __version__)
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, Option("--version", help="Print the release.", callback=show_version)
    ] = False,
) -> None:
    """Train and test networks with the Forward-Forward algorithm."""


@app.command()
def recipes(as_json: Json = False) -> None:
    """List the recipes."""
    listing = [{"name": each.name, "description": each.description} for each in fflib.recipes()]
    report(listing, as_json, (f"{each['name']:26}{each['description']}" for each in listing))


@app.command()
def train(
    recipe: Annotated[str, Argument(help="A name from `fflib recipes`, or FILE.py:NAME.")],
    seed: Annotated[int, Option(help="Decides the initial weights and every draw.")] = 0,
    epochs: Epochs = None,
    widths: Widths = None,
    settings: Annotated[
        list[str] | None, Option("--set", help="NAME=VALUE, such as rate=0.03. May be repeated.")
    ] = None,
    data: Data = None,
    label: Label = None,
    device: Device = "auto",
    engine: Annotated[
        str, Option(help="fast; fast-float32; plain, which judges it; or graph, on CUDA.")
    ] = "fast",
    out: Annotated[Path | None, Option(help="A folder for checkpoints and the model.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out.")] = False,
    model: Annotated[
        str | None, Option(help="A model file, or a shipped model's name, to train on from.")
    ] = None,
    own: Own = None,
    stages: Annotated[int, Option(help="Share out the layers among so many processes.")] = 1,
    as_json: Json = False,
) -> None:
    """Train a recipe, and print its error rates."""
    changes = as_changes(settings)
    if twice := changes.keys() & size_changes(epochs, widths):
        raise InputError(f"{twice.pop()} is given twice")
    require_table(data, label)
    changes |= size_changes(epochs, widths)
    chosen = fflib.recipe(recipe, **changes)
    start = None if model is None else open_model(model, own)
    where: dict[str, Any] = {"device": device, "engine": engine, "out": out, "resume": resume}
    run = fflib.Run(
        chosen, data, seed=seed, model=start, label=label, stages=stages, **where, **changes
    )
    adapted = {name: describe(value) for name, value in run.adapted.items()}
    if not as_json:  # Now, so that a wrong reading can be stopped.
        suited = ", ".join(f"{name}={value}" for name, value in adapted.items())
        print(run.data, *[f"  To suit the data: {suited}"] * bool(suited), sep="\n", flush=True)
    finish(run)
    untested: Any = {"test_error": None, "errors": {}, "class_errors": {}, "examples": {}}
    result = {
        "recipe": recipe,
        "seed": seed,
        "epochs": run.recipe.epochs,
        "train_seconds": run.train_seconds,
        "model": str(out / MODEL) if out else None,
        "data": str(run.data),
        "adapted": adapted,
        **(fflib.evaluate(run.model, run.data) if run.data.held_out else untested),
    }
    done = f"Trained {recipe} to epoch {run.recipe.epochs} in {run.train_seconds:.0f} s."
    report(
        result,
        as_json,
        [
            done,
            *error_lines(result, run.data.name or "its data"),
            *([f"Model: {out / MODEL}"] if out else []),
        ],
    )


@app.command()
def evaluate(
    model: Annotated[str, Argument(help="A model file, or a shipped model's name: thesis.")],
    data: Data = None,
    label: Label = None,
    own: Own = None,
    as_json: Json = False,
) -> None:
    """Print the error rates of a saved model, by default on the data set that it learned from."""
    require_table(data, label)
    loaded = open_model(model, own)
    result = fflib.evaluate(loaded, data, label)
    name = data or (loaded.origin or {}).get("name") or "its data"
    report(result, as_json, error_lines(result, name))


@app.command()
def predict(
    images: Annotated[list[str], Argument(help="Photos, scans or drawings of a number each.")],
    model: Annotated[str, Option(help="A model file, or a shipped model's name.")] = "handwriting",
    show: Annotated[bool, Option("--show", help="Print the image that the model saw.")] = False,
    as_json: Json = False,
) -> None:
    """Read the number in each picture. One that cannot be read does not stop the others."""
    loaded, rows, lines, failures = open_model(model), [], [], []
    for file in images:
        try:
            label, scores, seen = fflib.predict(file, loaded)
        except InputError as error:
            failures.append(str(error))
            continue
        rows.append({"file": file, "label": label, "scores": without_infinities(scores)})
        lines.append(f"{file}: {label}")
        if show:
            lines += ["".join(2 * " .+#"[round(3 * float(ink))] for ink in row) for row in seen]
    if rows:
        report(rows, as_json, lines)
    if failures:
        raise InputError("; ".join(failures))


def missing_lines(left: list[Missing]) -> list[str]:
    lines = [
        "{minutes:6.0f} min  {run}".format(**each.row())
        + f" (waits for {each.waits_for})" * bool(each.waits_for)
        for each in left
    ]
    hours = sum(each.minutes for each in left) / 60
    return [*lines, f"Runs missing: {len(left)}, or about {hours:.1f} hours on one CPU core."]


@app.command()
def reproduce(
    recipes: Annotated[list[str] | None, Argument(help="Names from `fflib recipes`.")] = None,
    missing: Annotated[
        bool, Option("--missing", help="Train what the book's claims and pages still lack.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="With --missing, only list it.")] = False,
    seeds: Annotated[int | None, Option(help="How many, instead of each recipe's own.")] = None,
    jobs: Annotated[int, Option(help="How many seeds to train at once.")] = 1,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
    out: Annotated[Path | None, Option(help="Instead of the book's own records.")] = None,
    device: Device = "auto",
    engine: Annotated[str, Option(help="As for train.")] = "fast",
    as_json: Json = False,
) -> None:
    """Record recipes at full size. Finished seeds are skipped, and unfinished ones resumed."""
    if missing:
        if recipes or seeds is not None or out:
            raise InputError("--missing fills the book's own records: no recipe, --seeds or --out")
        if not scheduler:
            choose_engine(engine, choose_device(device))
        left = missing_runs(engine)
        # A search that ends may free the seeds that were waiting for it.
        while not dry_run and (ready := [each.task for each in left if not each.waits_for]):
            print(*missing_lines(left), sep="\n", file=sys.stderr, flush=True)
            run_all(ready, jobs, device, scheduler)
            left = missing_runs(engine)
        return report([each.row() for each in left], as_json, missing_lines(left))
    if not recipes or dry_run:
        raise InputError("name the recipes to record, or pass --missing, which takes --dry-run")
    if not out and any(":" in each for each in recipes):
        raise InputError("a recipe of your own is not one of the book's records; pass --out FOLDER")
    changes = {} if seeds is None else {"seeds": seeds}
    chosen = [fflib.recipe(each, **changes) for each in recipes]
    records = recorder.reproduce(chosen, jobs, out or RECORDS, device, scheduler, engine)
    lines = [
        f"{each['recipe']}: " + ", ".join(f"{seed['test_error']:.2f}%" for seed in each["seeds"])
        for each in records
    ]
    hint = f"Recorded in {out or RECORDS}. To train these seeds again, name a new --out folder."
    report(records, as_json, [*lines, hint])


@app.command()
def sweep(
    recipes: Annotated[list[str], Argument(help="As for train. Several are compared.")],
    settings: Annotated[
        list[str] | None, Option("--set", help="NAME=A,B, such as rate=0.01,0.03. May be repeated.")
    ] = None,
    seeds: Annotated[int, Option(help="How many for each combination.")] = 3,
    epochs: Epochs = None,
    widths: Widths = None,
    data: Data = None,
    label: Label = None,
    jobs: Annotated[int, Option(help="How many runs to train at once.")] = 1,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
    out: Annotated[Path | None, Option(help="A folder for the results, to resume from.")] = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Train each combination of some settings, and compare their validation errors."""
    where: dict[str, Any] = {"out": out, "jobs": jobs, "scheduler": scheduler, "device": device}
    grid, changes = as_grid(settings), size_changes(epochs, widths)
    if "widths" in grid:  # A bare number is a network of one layer.
        grid["widths"] = [[each] if isinstance(each, int) else each for each in grid["widths"]]
    require_table(data, label)
    examples = data and fflib.dataset(data, label)
    rows = fflib.sweep(recipes, grid, seeds=seeds, data=examples, **where, **changes)
    lines = [str(rows)]
    if out:
        for name, figure in {"sweep.png": rows.plot(), "curves.png": rows.plot_curves()}.items():
            figure.savefig(picture := io.BytesIO(), dpi=130)
            write_atomically(out.expanduser() / name, picture.getvalue())
        lines.append(f"The rows are in {out / 'sweep.csv'}, beside sweep.png and curves.png.")
    report(rows, as_json, lines)


@app.command()
def claims(as_json: Json = False) -> None:
    """Show each claim of the thesis beside what was measured."""
    rows, lines = fflib.claims(), []
    for source in SOURCES:
        lines.append(f"Source: {source}")
        for row in (row for row in rows if row["source"] == source):
            ends = " (95%: {:.2f} to {:.2f})".format(*row["interval"]) if row["interval"] else ""
            lines += [
                f"  {row['id']:19}{row['verdict']:16}{row['claim']}",
                f"{'':37}{row['finding']}{ends}",
            ]
            lines += [f"{'':37}A verdict needs {row['lacks']}."] if row["lacks"] else []
    report(rows, as_json, lines)


@app.command()
def bench(
    epochs: Epochs = None,
    widths: Widths = None,
    device: Device = "auto",
    engine: Annotated[str, Option(help="The engine that leads: fast, or graph on CUDA.")] = "fast",
    as_json: Json = False,
) -> None:
    """Time the thesis recipe on each engine and on plain autograd. Use an idle machine."""
    # For the baseline's sake, and before any thread starts, since each inherits the switch.
    torch.set_flush_denormal(True)
    result = benchmark.bench(device, engine, **size_changes(epochs, widths))
    lines = ["{epochs} epochs on {hardware} ({threads} threads, {precision})".format(**result)]
    for name, times in result["contenders"].items():
        lines.append(f"  {name:17}{times['seconds']:8.1f} s{times['speedup']:7.2f} x")
    lines.append(f"The forward passes' products alone take {result['products_seconds']:.1f} s.")
    if sprint := result.get("sprint"):
        lines.append(
            "sprint takes {seconds} s, or {autograd_epochs} autograd epochs.".format(**sprint)
        )
    for name, times in result.get("recipes", {}).items():
        step = "{fast} ms a step ({fast-float32} in float32, {plain} by plain)".format(**times)
        lines.append(f"{name} takes {step}: its epoch is {times['autograd_epochs']} of autograd's.")
    report(result, as_json, lines)


def main() -> None:
    """Run a command. A user's mistake gets one line, and exit status 2."""
    warnings.formatwarning = lambda message, *_, **__: f"fflib: warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal has a ±.
    try:
        interrupt.hand_back()
        with enough_memory():
            sys.exit(app(sys.argv[1:] or ["--help"], prog_name="fflib", standalone_mode=False))
    except KeyboardInterrupt:
        sys.exit(130)
    except (InputError, OSError, UsageError) as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        print("fflib:", *message.split("\n"), file=sys.stderr)
        sys.exit(2)
