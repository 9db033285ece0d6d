"""Measuring recipes: records, verdicts and the benchmark."""
