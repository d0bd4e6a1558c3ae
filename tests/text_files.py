"""Reading a text file's columns as a pass sees them."""

import io
import math
from pathlib import Path

from gramfit import _core
from gramfit.data.options import TextOptions
from gramfit.data.text import file
from gramfit.execution import Run, local
from gramfit.plan import Input, Plan

B = {"x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4]}


class Pipe:
    """A stream that cannot go back, and gives at most `most` bytes a read."""

    def __init__(self, data, most=1 << 16):
        self._file, self._most = io.BytesIO(data), most

    def read(self, size):
        return self._file.read(min(size, self._most))


def open_text(source, **options):
    if isinstance(source, str):
        source = source.encode()
    if isinstance(source, bytes):
        source = io.BytesIO(source)
    name = source.name if isinstance(source, Path) else "data.csv"
    return file.open_text(source, TextOptions(**options), name)


def kinds(source, **options):
    return {column.name: column.kind for column in open_text(source, **options).columns()}


def evaluate(plan, data, outputs, sink, keep=(), threads=1):
    def work(part):
        _core.evaluate(plan.native, part.sources, part.threads, None, outputs, sink)

    local.read(work, (*plan.inputs_used, *keep), data, Run(threads, False))


def read_inputs(data, inputs, threads=1):
    """A list for each input, with None where a value is missing."""
    lists = [[] for _ in inputs]

    def sink(_, columns):
        for values, column in zip(lists, columns, strict=True):
            if isinstance(column, tuple):
                codes, labels = column
                values += [labels[code] if code >= 0 else None for code in codes.tolist()]
            else:
                values += [None if math.isnan(value) else value for value in column.tolist()]

    evaluate(Plan(inputs=()), data, [], sink, inputs, threads)
    return lists


def read(source, role=None, threads=1, **options):
    """Every column by name, text as labels and the rest as numbers unless `role` says otherwise."""
    data = open_text(source, **options)
    inputs = [
        Input(column.name, column.kind, role or ("level" if column.kind == "text" else "number"))
        for column in data.columns()
    ]
    values = read_inputs(data, inputs, threads)
    return {wanted.name: column for wanted, column in zip(inputs, values, strict=True)}
