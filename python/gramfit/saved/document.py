"""What a saved file holds, and how that becomes a model, groups or an accumulator."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from ..covariance import COVARIANCES
from ..data import fingerprints
from ..estimators.estimate import Estimate
from ..estimators.groups import GroupEstimates
from ..estimators.sample import Sample
from ..options import ARRAYS_ONLY, SUMMING, text_of
from .fit import FitRecord, build_fit, describe_fit
from .records import FileRecord, SpecificationRecord, SumsRecord
from .specification import build_specification, describe_specification
from .sums import build_arrays, describe_sums
from .values import UnknownFeatureError, require


class Unsolved(NamedTuple):
    """An accumulator: its sums if it has any yet, and its constructor's keywords."""

    sample: Sample | None
    settings: dict[str, Any]


Saveable: TypeAlias = Estimate | GroupEstimates | Unsolved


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


def describe(item: Saveable) -> Document:
    rows: dict[str, Any] = {}
    if (sample := item.sample) is not None:
        rows["specification"] = describe_specification(sample.spec)
        rows["sums"] = describe_sums(sample)
        rows["files"] = tuple(FileRecord(*each) for each in sample.files)
    if isinstance(item, Unsolved):
        settings = item.settings | vars(text_of(item.settings))
        given = {name: value for name, value in settings.items() if value is not None}
        return Document("accumulator", (), **rows, settings=given)
    if isinstance(item, GroupEstimates):
        return Document("groups", (), **rows, fit=describe_fit(item))
    coefficients = tuple(zip(item.coding.names, item.coef.tolist(), strict=True))
    return Document("model", coefficients, **rows, fit=describe_fit(item))


def build(document: Document) -> Saveable:
    """Raises ValueError or TypeError if the parts do not suit one another."""
    known = SUMMING | ARRAYS_ONLY | {"formula", "allow_repeats"}
    for name in sorted(document.settings.keys() - known):
        raise UnknownFeatureError(f"the option {name!r:.40}")
    sample = build_sample(document)
    if document.kind == "accumulator":
        return Unsolved(sample, document.settings)
    if sample is None or document.fit is None:
        raise ValueError("it has no sums or no fit")
    return build_fit(document.fit, sample, document.kind == "groups")


def build_sample(document: Document) -> Sample | None:
    if document.specification is None or document.sums is None:
        require(not (document.specification or document.sums), "it has only a part of its sums")
        return None
    spec = build_specification(document.specification)
    if spec.cov not in COVARIANCES:
        raise UnknownFeatureError(f"the covariance {spec.cov!r:.40}")
    files = tuple(fingerprints.FileRecord(**vars(each)) for each in document.files)
    return Sample.from_arrays(spec, build_arrays(document.sums, spec.plan), files)
