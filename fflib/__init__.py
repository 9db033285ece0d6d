"""Hinton's Forward-Forward algorithm, as The Forward-Forward Book teaches it."""

from fflib import interrupt as interrupt  # isort: skip (it must come before torch)
from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset
from fflib.core.labels import beside, class_patterns, loud, overlay
from fflib.core.layers import Layer, Response, forward_pass, normalise
from fflib.core.muon import Muon
from fflib.core.negatives import hard_negatives, uniform_negatives
from fflib.core.objectives import Softmax, SoftThreshold, SymBa, threshold_loss
from fflib.core.optimisers import Adam, Momentum, hold_then_fall, rise_then_fall
from fflib.core.recipe import Method, Recipe
from fflib.core.rule import local_backward
from fflib.core.stack import Stack
from fflib.data.augment import dropout, jitter, mirror, other_hands, warp
from fflib.data.sources import dataset
from fflib.errors import Diverged, HealthWarning, InputError
from fflib.experiments.records import record
from fflib.methods.collaboration import collaborative_loss, cumulative_loss
from fflib.methods.conv import ConvLayer
from fflib.methods.greedy import Restart
from fflib.methods.masks import ProbedNetwork, hybrids
from fflib.methods.stacked import Stacked
from fflib.photos.reading import predict
from fflib.runs.catalogue import recipe, recipes
from fflib.runs.evaluation import evaluate
from fflib.runs.models import load, pretrained, save
from fflib.runs.rows import Sweep
from fflib.runs.run import Run, train
from fflib.runs.sweep import sweep
from fflib.studies import claims
from fflib.version import __version__ as __version__

__all__ = [
    "Adam",
    "Classifier",
    "ConvLayer",
    "Dataset",
    "Diverged",
    "HealthWarning",
    "InputError",
    "Layer",
    "Method",
    "Momentum",
    "Muon",
    "ProbedNetwork",
    "Recipe",
    "Response",
    "Restart",
    "Run",
    "SoftThreshold",
    "Softmax",
    "Stack",
    "Stacked",
    "Sweep",
    "SymBa",
    "beside",
    "claims",
    "class_patterns",
    "collaborative_loss",
    "cumulative_loss",
    "dataset",
    "dropout",
    "evaluate",
    "forward_pass",
    "hard_negatives",
    "hold_then_fall",
    "hybrids",
    "jitter",
    "load",
    "local_backward",
    "loud",
    "mirror",
    "normalise",
    "other_hands",
    "overlay",
    "predict",
    "pretrained",
    "recipe",
    "recipes",
    "record",
    "rise_then_fall",
    "save",
    "sweep",
    "threshold_loss",
    "train",
    "uniform_negatives",
    "warp",
]
