"""How rows are read and summed, and whether two such specifications may be merged."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any
from unicodedata import normalize

from .. import _core
from ..data.options import TextOptions
from ..errors import DataError
from ..plan import Plan
from ..plan.editing import for_new_rows, with_strict_levels
from ..plan.labels import merged_order
from .coding import Coding

_MOST_NOTES = 4


@dataclass(frozen=True)
class Specification:
    """How rows are read and summed.

    Without a formula, `columns` are all of X's columns in order and `predictors` those that are
    not weights, groups and the like. `several` is whether y had two dimensions. `lags` is for HAC
    errors, and None leaves it to the default. `notes` say what was passed over in the files.
    """

    plan: Plan
    columns: tuple[str, ...] | None = None
    predictors: tuple[str, ...] = ()
    several: bool = False
    qr: bool = False
    where: str | None = None
    cov: str = "classical"
    text: TextOptions = field(default_factory=TextOptions)
    lags: int | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def responses(self) -> tuple[str, ...]:
        return self.plan.column_names[self.plan.first_response :]

    @cached_property
    def fixed_coding(self) -> Coding | None:
        """The coding, if no levels are involved and so the rows have no say in it."""
        return None if self.plan.factors else Coding(self.plan, _core.Sums(self.plan.native))

    @cached_property
    def strict_plan(self) -> Plan:
        return with_strict_levels(self.plan)

    @cached_property
    def predicting_plan(self) -> Plan:
        return for_new_rows(self.plan)

    @cached_property
    def value_options(self) -> TextOptions:
        """The text options that say what values mean, which hold for any file a model reads."""
        return replace(self.text, sep=None, header=None, skip_rows=None, encoding=None)

    def with_notes(self, notes: Sequence[str]) -> Specification:
        """Thousands of files may each have some, so only the first few are kept."""
        kept = list(dict.fromkeys([*self.notes, *notes]))
        if len(kept) > _MOST_NOTES:
            kept[_MOST_NOTES:] = ["Lines were passed over in other files too."]
        return replace(self, notes=tuple(kept))

    def name_of(self, slot: int | None) -> str | None:
        """The column or expression that fills a slot."""
        if slot is None:
            return None
        names = [each.name for each in self.plan.inputs]
        names += [step.text for step in self.plan.steps for _ in range(step.width)]
        return names[slot]

    def filters(self) -> str:
        """What leaves rows out, other than missing values."""
        reasons = [f"the condition {self.where}"] * bool(self.where)
        return " or ".join(reasons + ["a weight of 0"] * (self.plan.weight is not None))

    def settings(self) -> dict[str, Any]:
        """The options that made this specification, as far as they can be compared."""
        plan = self.plan
        return {
            "formula": None if self.columns is not None else plan.formula,
            "intercept": plan.intercept,
            "weights": self.name_of(plan.weight),
            "weight_kind": plan.weight_kind,
            "where": self.where,
            "missing": "drop" if plan.drop_missing else "raise",
            "by": self.name_of(plan.group),
            "solver": "qr" if self.qr else "cholesky",
            "folds": self.name_of(plan.fold) or plan.folds,
            "seed": plan.seed,
        }

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def require_same(left: dict[str, Any], right: dict[str, Any]) -> None:
    """Raises unless the settings that both sides have agree."""
    for name in (name for name in left if name in right):
        if str(left[name]).replace(" ", "") != str(right[name]).replace(" ", ""):
            raise DataError(
                f"cannot merge sums that differ in {name}: {left[name]!r} and {right[name]!r}"
            )


def _require_same_booleans(plan: Plan, other: Plan) -> None:
    factors = {factor.name for factor in other.factors if factor.kind == "boolean"}
    for term in filter(plan.is_indicator, plan.terms):
        if term.name in factors:
            raise DataError(
                f"cannot merge sums that hold {term.name!r} as a factor with sums that hold it as "
                "a 0/1 column. Sums saved in format version 1 hold every boolean as a factor. Add "
                "the other's rows to those with update."
            )


def _arithmetic(plan: Plan) -> Plan:
    """The plan without what is only spelling, such as the Unicode form of its names."""
    composed = partial(normalize, "NFC")
    return replace(
        plan,
        formula=None,
        inputs=tuple(replace(each, name=composed(each.name)) for each in plan.inputs),
        steps=tuple(replace(step, text="") for step in plan.steps),
        column_names=tuple(map(composed, plan.column_names)),
        factors=tuple(replace(each, name=composed(each.name)) for each in plan.factors),
        absorbed=tuple(replace(each, name=composed(each.name)) for each in plan.absorbed),
        terms=tuple(replace(each, name=composed(each.name), variables=()) for each in plan.terms),
    )


def common_specification(left: Specification, right: Specification) -> Specification:
    """The specification of the merged sums."""
    is_alike = left.plan == right.plan or _arithmetic(left.plan) == _arithmetic(right.plan)
    if left.qr != right.qr or not is_alike:
        require_same(left.settings(), right.settings())
        _require_same_booleans(left.plan, right.plan)
        _require_same_booleans(right.plan, left.plan)
        require_same(*({"columns": each.plan.column_names} for each in (left, right)))
        require_same(
            *(
                {f"the kind of {column.name!r}": column.kind for column in each.plan.inputs}
                for each in (left, right)
            )
        )
        require_same(
            *(
                {f"the unit of {x.name!r}": x.unit for x in each.plan.inputs}
                for each in (left, right)
            )
        )
        raise DataError(
            "cannot merge sums whose terms, bases or clusters differ. Centres and knots that come "
            "from the data differ from one fit to the next: give them, or continue one model's "
            "accumulator() with update."
        )
    for ours, theirs in zip(left.plan.inputs, right.plan.inputs, strict=True):
        if ours.kind in ("text", "date") and ours.spelling != theirs.spelling:
            raise DataError(
                f"cannot merge sums that spell the levels of {ours.name!r} differently, because "
                "one was saved in format version 1. Add the other's rows to that one with update."
            )
    factors = tuple(
        replace(one, declared_levels=merged_order(one.declared_levels, two.declared_levels))
        for one, two in zip(left.plan.factors, right.plan.factors, strict=True)
    )
    return replace(
        left.with_notes(right.notes) if right.notes else left,
        plan=replace(left.plan, factors=factors) if factors else left.plan,
        cov=right.cov if left.cov == "classical" else left.cov,
    )
