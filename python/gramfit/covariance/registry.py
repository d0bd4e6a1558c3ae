"""The covariances, by the names that `cov=` takes."""

from __future__ import annotations

from ..errors import DataError
from ..options import Options, covariance_of
from .autocorrelated import Autocorrelated
from .base import CLASSICAL, Covariance
from .clustered import Clustered
from .heteroskedastic import Heteroskedastic

COVARIANCES = {
    each.name: each
    for each in (
        CLASSICAL,
        Heteroskedastic("HC0"),
        Heteroskedastic("HC1", corrected=True),
        Heteroskedastic("HC2", power=1),
        Heteroskedastic("HC3", power=2),
        Clustered("CR1"),
        Autocorrelated("HAC"),
    )
}


def covariance_named(name: str) -> Covariance:
    if name not in COVARIANCES:
        *others, last = map(repr, COVARIANCES)
        raise ValueError(f"cov must be {', '.join(others)} or {last}, not {name!r:.80}")
    return COVARIANCES[name]


def require_classical(options: Options, earlier: str) -> None:
    """Sums alone give no robust errors, and classical ones must not stand in unasked."""
    if "cluster" not in options:
        covariance_of(options)  # refuses options that go with another covariance
    asked = covariance_named(options.get("cov", earlier))
    if "cluster" in options or asked is not CLASSICAL:
        raise DataError(
            f"{'clustered' if 'cluster' in options else asked.name} errors need a second pass "
            "over the rows, and only their sums are here. Fit the rows with fit or lm, or pass "
            "cov='classical' to accept classical errors."
        )
