"""Fitting a chip's conversion speeds to the times that a profile measured."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from passlens.analysis.profiles.tasks import Task
from passlens.targets.speed import Speed

_MIN_SIZES = 3
_MAX_ERROR = 0.5
"""A line whose median error is above this share of the measured time is no calibration."""


class Sample(NamedTuple):
    bytes: int
    time_us: float


def fit_speeds(tasks: Iterable[Task], source: str) -> dict[str, Speed]:
    """Fit a speed for TransData and for Cast. An op is left out if its times do not give one."""
    samples: dict[str, list[Sample]] = {"TransData": [], "Cast": []}
    for task in tasks:
        if task.op in samples and task.bytes and task.time_us > 0:
            samples[task.op].append(Sample(task.bytes, task.time_us / task.calls))
    transdata = _fit(samples["TransData"], source, None)
    # A model has few Casts, so they may borrow the cost of starting a task.
    cast = _fit(samples["Cast"], source, transdata.fixed_us if transdata else None)
    return {op: speed for op, speed in (("TransData", transdata), ("Cast", cast)) if speed}


def _fit(samples: Sequence[Sample], source: str, borrowed_us: float | None) -> Speed | None:
    if len({sample.bytes for sample in samples}) >= _MIN_SIZES:
        # Dividing by the time minimises the relative error, so that small tensors count too.
        terms = np.array([(1 / time, size / time) for size, time in samples])
        fixed = max(0.0, float(np.linalg.lstsq(terms, np.ones(len(samples)), rcond=None)[0][0]))
    elif samples and borrowed_us is not None:
        fixed = borrowed_us
    else:
        return None
    # Times that are all overhead say nothing of a large tensor.
    rates = [size / (time - fixed) for size, time in samples if time >= 2 * fixed]
    if not rates or not 1 <= median(rates) <= 1e15 or fixed > 1e9:
        return None
    speed = Speed(round(fixed, 2), float(round(median(rates))), source)
    error = median(abs(speed.time_us(size) - time) / time for size, time in samples)
    return speed if error <= _MAX_ERROR else None
