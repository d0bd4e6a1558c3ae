"""What a case reached. The core does not report its kernel, so that is inferred from its rules."""

from differential.design import is_factor

_FAST_PRODUCTS = 30_000  # cpp/accumulate/summer.cpp
_FAST_CONDITION = 300  # the root of 1 / least_eigenvalue in cpp/accumulate/conditioning.cpp
_ABSORBED_COLUMNS = 50  # cpp/solve/layout.cpp
_DOUBLE_COLUMNS = 40  # cpp/solve/factorization.cpp


def of_case(case):
    terms = [set(term) for term in case.formula.terms]
    formula = {
        "no intercept": not case.formula.intercept,
        "offset": case.formula.offset,
        "interaction": any(len(term) > 1 for term in terms),
        "interaction without a main effect": any({v} not in terms for t in terms for v in t),
    }
    return {
        *(each if ":" in each else f"data: {each}" for each in case.structures),
        *(f"formula: {name}" for name, applies in formula.items() if applies),
        f"weights: {case.weight_kind or 'none'}",
        f"covariance: {case.robust}",
        f"interface: {case.interface}{' with by=' * case.grouped}",
    }


def of_fit(case, expected):
    fit = expected.fit
    factors = [variable for variable in fit.formula.variables if is_factor(variable, fit.table)]
    products = {frozenset(term) - set(factors) for term in fit.formula.terms} - {frozenset()}
    rows = case.repeats[case.groups[fit.table["g"][0] if case.grouped else None]].sum()
    kernel = "exact, for few rows"
    if any(set(term) & set(factors) and set(term) - set(factors) for term in fit.formula.terms):
        kernel = "exact, for slopes by level"
    elif rows * (len(products) + 2) ** 2 > _FAST_PRODUCTS:
        is_hard = fit.conditions[2] > _FAST_CONDITION or not fit.sse
        kernel = "fast, then repaired or redone" if is_hard else "fast"
    is_absorbed = sum(name.startswith("C(f)") for name in fit.design.names) >= _ABSORBED_COLUMNS
    paths = {
        f"kernel: {kernel}; {'with' if factors else 'no'} factors": True,
        "kernel: over 500,000 rows": len(case.order) > 500_000,
        "solve: absorbed factor": is_absorbed,
        "solve: 40 columns or more": not is_absorbed and len(fit.slopes) >= _DOUBLE_COLUMNS,
        "fit: aliased columns": fit.rank < len(fit.design.names),
        "fit: a column of zeros": not fit.design.columns.whole.any(axis=0).all(),
        "fit: exact": not fit.sse and fit.df_resid,
        "fit: no residual degrees of freedom": not fit.df_resid,
    }
    return {name for name, applies in paths.items() if applies} | expected.reached
