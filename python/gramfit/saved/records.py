"""The records of a saved file. docs/saved-format.md explains each field.

Files outlive the code, so no field here is ever renamed or given another meaning or default.
A new feature adds a field whose default means that the feature is not in use.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .absorbed import AbsorbedSumsRecord

_Kind: TypeAlias = Literal["number", "text", "boolean", "date"]


@dataclass(frozen=True)
class InputRecord:
    name: str
    kind: _Kind
    role: Literal["number", "level"]
    spelling: Literal["NFC", "NFD", "version1"] = "NFC"
    unit: str = ""


@dataclass(frozen=True)
class StepRecord:
    operation: str
    arguments: tuple[int, ...]
    text: str
    width: int = 1
    parameters: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class FactorRecord:
    name: str
    slot: int
    kind: _Kind
    baseline: str | None = None
    declared_levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class AbsorbedFactorRecord:
    name: str
    slots: tuple[int, ...]
    kinds: tuple[_Kind, ...] = ()


@dataclass(frozen=True)
class TermRecord:
    name: str
    columns: tuple[int, ...]
    variables: tuple[tuple[str, int], ...]
    factors: tuple[int, ...] = ()
    omits_reference: bool = False
    is_endogenous: bool = False


@dataclass(frozen=True)
class PlanRecord:
    inputs: tuple[InputRecord, ...]
    columns: tuple[int, ...]
    column_names: tuple[str, ...]
    response_count: int
    terms: tuple[TermRecord, ...]
    intercept: bool
    formula: str | None = None
    steps: tuple[StepRecord, ...] = ()
    factors: tuple[FactorRecord, ...] = ()
    offset: int | None = None
    weight: int | None = None
    weight_kind: Literal["precision", "frequency"] = "precision"
    where: int | None = None
    by: tuple[int, ...] = ()
    clusters: tuple[int, ...] = ()
    fold: int | None = None
    folds: int = 1
    seed: int = 0
    drop_missing: bool = True
    absorbed: tuple[AbsorbedFactorRecord, ...] = ()
    instruments: tuple[TermRecord, ...] = ()


@dataclass(frozen=True)
class TextRecord:
    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    na_values: tuple[str, ...] | None = None
    date_format: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class SpecificationRecord:
    plan: PlanRecord
    columns: tuple[str, ...] | None = None
    predictors: tuple[str, ...] = ()
    several: bool = False
    solver: Literal["cholesky", "qr"] = "cholesky"
    where: str | None = None
    cov: str = "classical"
    text: TextRecord = TextRecord()
    lags: int | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TableRecord:
    """For each cell of `factors`, the first `height` of `columns` times each of `columns`."""

    factors: tuple[int, ...]
    columns: tuple[int, ...]
    height: int
    counts: NDArray[np.int64]
    cells: NDArray[np.int32]
    products: NDArray[np.float64]


@dataclass(frozen=True)
class SumsRecord:
    """`hints` only help to reproduce the last bit, and a reader may ignore any of them."""

    rows_read: int
    rows_filtered: int
    rows_dropped: int
    dropped_by_input: list[int]
    resolution: list[float]
    strata: NDArray[np.int64]
    weights: NDArray[np.float64]
    shifts: NDArray[np.float64]
    products: NDArray[np.float64]
    tables: tuple[TableRecord, ...] = ()
    levels: list[list[str]] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    dropped_by_group: list[int] = field(default_factory=list)
    folds: list[str] = field(default_factory=list)
    absorbed: tuple[AbsorbedSumsRecord, ...] = ()
    forgotten: list[float] = field(default_factory=list)
    hints: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class FileRecord:
    name: str
    fingerprint: str
    marks: tuple[str, ...] = ()


@dataclass(frozen=True)
class CoefficientsRecord:
    starts: NDArray[np.int64]
    values: NDArray[np.float64]
    alphas: NDArray[np.float64]


@dataclass(frozen=True)
class CovarianceRecord:
    kind: str
    counts: NDArray[np.int64]
    lengths: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: NDArray[np.float64]
    repaired: tuple[int, ...] = ()


@dataclass(frozen=True)
class SubsetRecord:
    terms: tuple[str, ...]
    rank: int
    sse: float
    score: float
    is_proven: bool = True


@dataclass(frozen=True)
class SelectionRecord:
    method: Literal["forward", "backward", "both", "best"]
    criterion: Literal["aic", "bic", "cv"]
    candidates: int
    subsets: tuple[SubsetRecord, ...]


@dataclass(frozen=True)
class FitRecord:
    intercept: bool
    terms: tuple[TermRecord, ...]
    estimator: str
    options: dict[str, Any] = field(default_factory=dict)
    formula: str | None = None
    response: int = 0
    coefficients: CoefficientsRecord | None = None
    covariance: CovarianceRecord | None = None
    instruments: tuple[TermRecord, ...] = ()
    stage_response: int | None = None
    first_stages: dict[str, FitRecord] = field(default_factory=dict)
    selection: SelectionRecord | None = None


@dataclass(frozen=True)
class Document:
    """The top-level record. `settings` are the keywords of an accumulator's constructor."""

    kind: Literal["model", "groups", "accumulator"]
    coefficients: tuple[tuple[str, float], ...]
    specification: SpecificationRecord | None = None
    sums: SumsRecord | None = None
    files: tuple[FileRecord, ...] = ()
    fit: FitRecord | None = None
    settings: dict[str, Any] = field(default_factory=dict)
