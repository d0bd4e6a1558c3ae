"""The term plan: how rows of input become rows of the design. Plain data, read by the core.

Values live in numbered *slots*: first one for each input, then `width` more for each step.
The *dense columns* are the numbers whose cross-products are kept. Dense column 0 is the constant
1, and dense column j is the slot `columns[j - 1]`. The responses are the last dense columns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

from .. import _core
from .._core.types import Floats

Kind: TypeAlias = Literal["number", "text", "boolean", "date"]
Role: TypeAlias = Literal["number", "level", "verbatim"]
WeightKind: TypeAlias = Literal["precision", "frequency"]

TRUE_SUFFIX = "[T.True]"
BY_GROUP = "by_group:"
"""Before an operation's name, for one whose parameters differ among the groups."""


@dataclass(frozen=True)
class Input:
    """A column that a source must deliver.

    `kind` is what the column held when the plan was made, and later files are read the same way.
    `role` is the form wanted:

    - "number": float64, with booleans as 0 and 1 and dates as days since 1970.
    - "level": codes and labels. Text is its own label. A number, boolean or date is labelled by
      its value as a number, in the shortest spelling, so that 1 and 1.0 are one level.
    - "verbatim": codes and labels that spell each value as the source does, for key columns.

    `spelling` is the Unicode form of labels. "version1" labels values as files of that saved format
    did: text as it is written, words among numbers, and instants rounded from the stored unit.
    `is_strict` makes an error of values of another kind, which might split or merge levels.
    `unit` is a currency or a unit that its numbers may be written with. Any other is an error.
    """

    name: str
    kind: Kind = "number"
    role: Role = "number"
    spelling: Literal["NFC", "NFD", "version1"] = field(default="NFC", compare=False)
    is_strict: bool = field(default=False, compare=False)
    unit: str = ""


class NumberInputs(Sequence[Input]):
    """Plain numbers whose `Input`s are made when needed, which can take longer than a fit."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, at: Any) -> Any:
        return NumberInputs(self.names[at]) if isinstance(at, slice) else Input(self.names[at])

    def __iter__(self) -> Iterator[Input]:
        return iter(self._each)

    @cached_property
    def _each(self) -> tuple[Input, ...]:
        return tuple(map(Input, self.names))


def names_of(inputs: Sequence[Input]) -> Sequence[str]:
    return inputs.names if isinstance(inputs, NumberInputs) else [each.name for each in inputs]


def inputs_at(inputs: Sequence[Input], positions: Iterable[int]) -> Sequence[Input]:
    if isinstance(inputs, NumberInputs):
        return NumberInputs(tuple(map(inputs.names.__getitem__, positions)))
    return tuple([inputs[position] for position in positions])


def number_names(inputs: Sequence[Input]) -> tuple[str, ...]:
    """The inputs' names if all of them are plain numbers, and otherwise nothing."""
    if isinstance(inputs, NumberInputs):
        return inputs.names
    names = tuple([each.name for each in inputs if each.kind == each.role == "number"])
    return names if len(names) == len(inputs) else ()


@dataclass(frozen=True)
class Step:
    """One operation of `cpp/design`, which reads earlier slots and fills `width` new ones.

    "is_level" reads a level input and gives 1 where its label is among `labels`, else 0.
    "level_number" gives the label's position among them, else its parameter or NaN.
    "join" gives a level for each combination of some level inputs, which are the groups.
    The `labels` of any other step name its results 0, 1, ... as the levels of a factor.
    "call" gives `function` an (n, len(arguments)) array and expects (n, width) back.
    """

    operation: str
    arguments: tuple[int, ...]
    text: str
    width: int = 1
    parameters: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()
    function: Callable[[Floats], Floats] | None = None


@dataclass(frozen=True)
class Factor:
    """A slot whose values are levels: a level input, or numbers, which are labelled by value."""

    name: str
    slot: int
    kind: Kind
    baseline: str | None = None
    declared_levels: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class AbsorbedFactor:
    """Each combination of the levels in some slots has an effect, which is no coefficient.

    `kinds` has the kind of each slot's levels. A saved file may lack them.
    """

    name: str
    slots: tuple[int, ...]
    kinds: tuple[Kind, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Term:
    """Each of some dense columns, times the indicator of each cell of some factors.

    A term of factors alone has `columns == (0,)`. `variables` are the term's parts as written,
    each with its count of columns, or 0 for a factor. With `omits_reference` the first factor has
    no column for its baseline, whatever the other terms are.
    """

    name: str
    columns: tuple[int, ...]
    factors: tuple[int, ...] = ()
    variables: tuple[tuple[str, int], ...] = ()
    omits_reference: bool = False
    is_endogenous: bool = False

    @property
    def written(self) -> tuple[str, ...]:
        """The parts that a formula crosses. A call of i() is one, though it has two variables."""
        names = tuple(name for name, _ in self.variables)
        return names if self.name == ":".join(names) else (self.name,)


@dataclass(frozen=True)
class Plan:
    """Everything that a pass over the rows needs to know. Fields typed `int | None` are slots.

    Only the inputs and steps that the other fields lead to are read and run, so
    `dataclasses.replace` makes the plan of a pass that needs less.

    A response column already has the offset taken off; predictions add `offset` back.
    `clusters` are the slots within whose levels errors may be dependent: for HAC errors, the time.
    Rows fall into folds by `fold`, or else into `folds` of them by a hash of `seed` and row number.
    `absorbed` effects take the place of the intercept, so a plan that has them has none.
    Endogenous terms are the last, and `instruments` are theirs besides the other terms. In a first
    stage, the dense column `stage_response` stands in for the responses.
    """

    inputs: Sequence[Input]
    columns: tuple[int, ...] = ()
    column_names: tuple[str, ...] = ()
    response_count: int = 0
    steps: tuple[Step, ...] = ()
    factors: tuple[Factor, ...] = ()
    terms: tuple[Term, ...] = ()
    intercept: bool = True
    formula: str | None = None
    offset: int | None = None
    weight: int | None = None
    weight_kind: WeightKind = "precision"
    where: int | None = None
    group: int | None = None
    clusters: tuple[int, ...] = ()
    fold: int | None = None
    folds: int = 1
    seed: int = 0
    drop_missing: bool = True
    absorbed: tuple[AbsorbedFactor, ...] = ()
    instruments: tuple[Term, ...] = ()
    stage_response: int | None = None

    @cached_property
    def native(self) -> _core.Plan:
        """The core's checked copy."""
        return _core.Plan(
            replace(self, terms=self.terms + self.instruments) if self.instruments else self
        )

    @cached_property
    def inputs_used(self) -> Sequence[Input]:
        """What a source must deliver, in this order."""
        return inputs_at(self.inputs, self.native.inputs_used)

    @cached_property
    def number_names(self) -> tuple[str, ...]:
        return number_names(self.inputs_used)

    @cached_property
    def has_levels(self) -> bool:
        """Whether anything is kept for each level, group, fold or cluster."""
        is_split = self.group is not None or self.fold is not None or self.folds > 1
        return is_split or bool(self.factors or self.absorbed or self.clusters)

    @property
    def has_constant(self) -> bool:
        """Whether the model can fit a constant: by its intercept, or by its absorbed effects."""
        return self.intercept or bool(self.absorbed)

    @property
    def slot_count(self) -> int:
        return len(self.inputs) + sum(step.width for step in self.steps)

    def numbered_steps(self) -> Iterator[tuple[Step, range]]:
        """Each step with the slots that it fills."""
        first = len(self.inputs)
        for step in self.steps:
            yield step, range(first, first + step.width)
            first += step.width

    def input_at(self, slot: int) -> Input | None:
        """None for a slot that a step fills."""
        return self.inputs[slot] if slot < len(self.inputs) else None

    def reads_levels(self, slot: int) -> bool:
        """Whether the slot is an input that comes as codes and labels."""
        return (column := self.input_at(slot)) is not None and column.role != "number"

    def step_at(self, slot: int) -> Step | None:
        """None for a slot that an input fills."""
        return next((step for step, filled in self.numbered_steps() if slot in filled), None)

    @property
    def group_slots(self) -> tuple[int, ...]:
        """The inputs that hold the groups."""
        if self.group is None or self.group < len(self.inputs):
            return () if self.group is None else (self.group,)
        return next((step.arguments for step in self.steps if step.operation == "join"), ())

    @property
    def group_kind(self) -> Kind | tuple[Kind, ...]:
        kinds = tuple(self.inputs[slot].kind for slot in self.group_slots)
        return kinds[0] if len(kinds) == 1 else kinds

    @cached_property
    def group_numbers(self) -> dict[str, int]:
        """By label, if each group has its own placement of some basis."""
        steps = (step for step in self.steps if step.operation == "level_number")
        return {label: number for step in steps for number, label in enumerate(step.labels)}

    @property
    def first_response(self) -> int:
        """The position in `columns` at which the responses start."""
        return len(self.columns) - self.response_count

    @cached_property
    def response_columns(self) -> Sequence[int]:
        """The dense columns that are fitted."""
        if self.stage_response is not None:
            return (self.stage_response,)
        return range(self.first_response + 1, len(self.columns) + 1)

    def response_name(self, response: int) -> str:
        return self.column_names[self.response_columns[response] - 1]

    def is_indicator(self, term: Term) -> bool:
        """Whether the term is a boolean that is summed as a 0/1 column, and not as a factor."""
        return (
            not term.factors and self.column_names[term.columns[0] - 1] == term.name + TRUE_SUFFIX
        )

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}
