"""The same fit through each public interface, on a small table and on a large one."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import gramfit as gf

from .. import data, peers
from ..case import Case, Job, coefficients, shape_name
from .arrays import fit_job

SMALL, LARGE, COLUMNS = 1000, 5_000_000, 8


def cases(bench):
    for rows in (SMALL, LARGE):
        shape = shape_name(rows, COLUMNS)
        for name, interface in INTERFACES.items():
            yield Case(
                f"interfaces/{shape}, {name}", partial(_through, interface, bench.rows(rows))
            )
        prepare = partial(command_line, bench.rows(rows), bench.folder / "table.csv")
        yield Case(f"interfaces/{shape}, command line", prepare)
    yield Case("interfaces/predicting one row, array", partial(one_row, named=False))
    yield Case("interfaces/predicting one row, dict", partial(one_row, named=True))
    yield Case("interfaces/start-up and a first fit", start_up)


def function(X, y):
    return lambda: gf.fit(X, y), peers.quick(X, y)


def accumulator(X, y):
    def ours():
        total = gf.Accumulator()
        total.update(X, y)
        return total.fit()

    return ours, peers.quick(X, y)


def formula(X, y):
    table, text = data.frame(X, y), data.formula(COLUMNS)
    frame, in_use = table.to_pandas(), table.columns
    return lambda: gf.lm(text, frame), {
        "pandas + NumPy": lambda: peers.from_matrices([frame[in_use].to_numpy()]),
        "polars-ds": lambda: peers.polars_ds_frame(table, COLUMNS),
        "statsmodels": lambda: smf.ols(text, frame).fit(method="qr").params,
    }


def estimator(X, y):
    from gramfit.sklearn import LinearRegression

    return lambda: LinearRegression().fit(X, y).model_, {
        name: partial(peers.estimator, module.LinearRegression(), X, y)
        for name, module in peers.ESTIMATORS.items()
    }


INTERFACES = {
    "function": function,
    "accumulator": accumulator,
    "formula": formula,
    "scikit-learn class": estimator,
}


def _through(interface, rows):
    X, y = data.regression(rows, COLUMNS)
    fit, rivals = interface(X, y)
    job = fit_job(X, y, rivals)
    job.ours = (lambda: fit().coef) if rows == SMALL else (lambda: coefficients(fit()))
    return job


def command_line(rows, path):
    data.frame(*data.regression(rows, COLUMNS)).write_csv(path, float_precision=4)
    command = ["fit", "y ~ .", path, "--json"]
    script = Path(__file__).parents[1] / "polars_script.py"
    return Job(
        partial(_python, "-m", "gramfit", *command),
        {"a polars script": partial(_python, "-P", script, path)},
        comparable=lambda output: np.array(json.loads(output)["coef"]),
        bytes_read=path.stat().st_size,
        command=command,
    )


def one_row(named):
    X, y = data.regression(SMALL, COLUMNS)
    if named:
        frame, text = data.frame(X, y).to_pandas(), data.formula(COLUMNS)
        model, theirs = gf.lm(text, frame), smf.ols(text, frame).fit()
        row = dict(zip(data.names(COLUMNS), X[0].tolist(), strict=True))
        rivals = {"statsmodels": lambda: theirs.predict(pd.DataFrame([row]))}
    else:
        model, row = gf.fit(X, y), X[:1]
        rivals = {
            name: partial(module.LinearRegression().fit(X, y).predict, row)
            for name, module in peers.ESTIMATORS.items()
        }
        intercept, slopes = model.coef[0], model.coef[1:]
        rivals["NumPy"] = lambda: row @ slopes + intercept
    return Job(lambda: model.predict(row), rivals)


def start_up():
    def script(imports, slope):
        rows = "x = np.arange(9.0); y = x * x"
        return partial(_python, "-c", f"import numpy as np{imports}; {rows}; print({slope})")

    rivals = {
        "NumPy polyfit": script("", "np.polyfit(x, y, 1)[0]"),
        "scikit-learn": script(
            ", sklearn.linear_model as lm", "lm.LinearRegression().fit(x[:, None], y).coef_[0]"
        ),
    }
    return Job(script(", gramfit", "gramfit.fit(x, y).coef[1]"), rivals, comparable=float)


def _python(*arguments):
    return subprocess.check_output([sys.executable, *arguments])
