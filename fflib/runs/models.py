"""Saving and loading models. A file holds numbers and names, and never code."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fflib.core.classifier import Classifier, require_model
from fflib.core.labels import beside, class_patterns, loud, overlay
from fflib.core.layers import Layer
from fflib.core.model import LayerSetting
from fflib.core.recipe import describe
from fflib.errors import InputError, as_path, require_choice
from fflib.runs.files import read_tensors, write_tensors
from fflib.runs.migration import preprocessor_in
from fflib.runs.preflight import is_own

ENCODINGS = {each.__name__: each for each in [overlay, beside, loud, class_patterns]}
SHIPPED = Path(__file__).parent.parent / "models"


def kinds(base: type[Classifier] = Classifier) -> dict[str, Callable[..., Classifier]]:
    """The library's own classes of model. A file can name no other."""
    found: dict[str, Callable[..., Classifier]] = {}
    for kind in base.__subclasses__():
        if kind.__module__.startswith("fflib."):
            found |= {kind.__name__: kind, **kinds(kind)}
    return found


def own_layers(model: Classifier) -> list[str | None]:
    """For each layer, the name of its class if it is the reader's own."""
    layers = [part for part in getattr(model, "layers", ()) if isinstance(part, Layer)]
    return [type(layer).__name__ if is_own(layer) else None for layer in layers]


def pack(model: Classifier) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The header and the tensors that stand for a model in a file."""
    arguments = {name: describe(value) for name, value in model.arguments.items()}
    arguments.pop("layer", None)
    if any(names := own_layers(model)):  # The layers as they are, even if swapped in by hand.
        arguments["layer"] = names
    encoding = model.arguments.get("encoding")
    if encoding is not None and encoding not in ENCODINGS.values():
        arguments["encoding"] = f"own:{arguments['encoding']}"  # Never mistaken for one of ours.
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    tensors |= {f"hashes/{name}": hashes for name, hashes in (model.hashes or {}).items()}
    past = {"preprocessor": vars(model.preprocessor), "origin": model.origin}
    kind = type(model).__name__
    kind = kind if kinds().get(kind) is type(model) else f"own:{kind}"
    return {"kind": kind, "arguments": arguments, **past, "temperature": model.temperature}, tensors


def section(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}


def as_floats(x: Tensor, precision: torch.dtype) -> Tensor:
    """A mask or a table of indices stays as it is."""
    return x.to(precision) if x.is_floating_point() else x


def save(model: Classifier, path: str | Path, *, half: bool = False) -> None:
    """Write a model as safetensors. With `half`, in float16, which halves the file."""
    require_model(model)
    header, tensors = pack(model)
    if half:
        tensors = {name: as_floats(x, torch.float16) for name, x in tensors.items()}
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise InputError("these weights are too large for half precision")
    write_tensors(as_path("path", path), header, tensors)


def load(
    path: str | Path,
    *,
    encoding: Callable[..., Tensor] | None = None,
    layer: LayerSetting | None = None,
    kind: type[Classifier] | None = None,
    stack: Callable[..., Any] | None = None,
) -> Classifier:
    """Read a model, or the model inside a checkpoint, onto the CPU in float32.

    A file holds no code. If the model has an `encoding`, a `layer` or a `stack` of your own, or is
    of your own `kind`, pass that again.
    """
    header, tensors = read_tensors(as_path("path", path))
    arguments = header.get("arguments", {})
    if name := arguments.get("encoding"):
        if encoding is None and name not in ENCODINGS:
            raise InputError(f"{path} needs its encoding, {name}: fflib.load(path, encoding=...)")
        arguments["encoding"] = encoding or ENCODINGS[name]
    names = arguments.pop("layer", None)
    if names or layer is not None:
        arguments["layer"] = layers_for(path, names, layer)
    if stack is not None:
        arguments["stack"] = stack
    make = kind_for(path, str(header.get("kind")), kind)
    stock = layer is None and kind is None and stack is None
    weights = {name: as_floats(x, torch.float32) for name, x in section(tensors, "model/").items()}
    try:
        # Allocate nothing on the header's word alone. A reader's own parts may need real numbers.
        with torch.device("meta" if stock else "cpu"), torch.random.fork_rng([]):
            model = make(**arguments)
        if names and (given := own_layers(model)) != names:
            raise InputError(f"{path} has layers of {spell(names)}, not {spell(given)}")
        model.load_state_dict(weights, assign=stock)
        model.preprocessor, model.origin = preprocessor_in(header), header.get("origin")
        model.temperature = header.get("temperature")
        model.hashes = section(tensors, "hashes/") or None
    except (RuntimeError, TypeError):
        raise InputError(f"the weights in {path} do not fit the model that it describes") from None
    return model.eval()


def kind_for(path: str | Path, name: str, kind: Any) -> Callable[..., Classifier]:
    """The class that a file names. One of the reader's own must be given, and is never guessed."""
    bare = name.removeprefix("own:")
    if kind is None and name in kinds():
        return kinds()[name]
    if getattr(kind, "__name__", None) != bare:
        raise InputError(f"{path} needs its kind of model, {bare}: fflib.load(path, kind=...)")
    return kind


def spell(names: Any) -> str:
    return ", ".join(dict.fromkeys(str(name) for name in names if name)) or "fflib.Layer"


def layers_for(path: str | Path, names: Any, layer: LayerSetting | None) -> LayerSetting:
    """The setting `layer` for a file. One class stands for all the layers that were own."""
    if layer is None:
        raise InputError(f"{path} needs its layer, {spell(names)}: fflib.load(path, layer=...)")
    if not names or not callable(layer):
        return layer
    return [layer if name else Layer for name in names]


def pretrained(name: str = "thesis") -> Classifier:
    """A model that ships with the package: the first seed of that recipe's record."""
    require_choice("shipped model", name, sorted(p.stem for p in SHIPPED.glob("*.safetensors")))
    return load(SHIPPED / f"{name}.safetensors")
