"""What statsmodels, scikit-learn and R call the members of a model."""

from __future__ import annotations

from collections.abc import Mapping

_OURS = {
    **dict.fromkeys(("params", "coef_", "coefficients", "intercept_"), "coef, with names"),
    "bse": "se",
    "tvalues": "t",
    "pvalues": "p",
    "rsquared": "r2",
    "rsquared_adj": "r2_adj",
    "nobs": "n",
    "llf": "loglik",
    "fvalue": "f",
    "f_pvalue": "f_p",
    "cov_params": "cov",
    "vcov": "cov",
    "confint": "conf_int()",
    "resid": "residuals(data)",
    **dict.fromkeys(("fittedvalues", "fitted"), "predict(data)"),
    **dict.fromkeys(("t_test", "f_test", "wald_test"), "test()"),
    "get_prediction": "predict(data, interval)",
    "get_influence": "influence(data)",
    "tidy": "coef_table()",
}


def missing_member(owner: object, name: str) -> AttributeError:
    advice = f". Use {_OURS[name]}." if name in _OURS else ""
    if not advice and isinstance(owner, Mapping):
        advice = ". It maps to several fits, so take one first, as in fits[key]."
    message = f"{type(owner).__name__!r} object has no attribute {name!r}{advice}"
    return AttributeError(message, name=name, obj=owner)
