"""Clusters in several ways."""

import pickle

import numpy as np
import pandas as pd
import pytest

import gramfit as gf
from dependent_errors import clustered, make_panel
from support import close, same_bits

PANEL = make_panel()
WAYS = ["firm", "year"]


# se(feols(y ~ x + z, panel, cluster = ~firm + year)) and the like, from fixest 0.14.2
@pytest.mark.parametrize(
    ("options", "errors"),
    [
        ({"cluster": WAYS}, [0.739131539533, 0.301486520304, 0.0165803457147]),
        ({"cluster": [*WAYS, "state"]}, [0.708528889665, 0.294652920384, 0.0417580229282]),
        ({"cluster": WAYS, "weights": "w"}, [0.752761357095, 0.311478043084, 0.0509119010006]),
    ],
)
def test_agrees_with_fixest(options, errors):
    model = gf.lm("y ~ x + z", PANEL, **options)
    close(model.se, errors, 10)
    assert (model.cov_type, model.n_clusters, model.df_test) == ("CR1", 12, 11)


def test_negative_eigenvalues_are_repaired_as_by_fixest(tmp_path):
    fitted = gf.lm("y ~ x + z + g", PANEL, cluster=["g", "year"])
    fitted.save(tmp_path / "model.json")
    for model in (fitted, gf.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        errors = dict(zip(model.names, model.se, strict=True))
        close(
            [errors[name] for name in ("Intercept", "x", "z", "g[T.b]", "g[T.c]")],
            [0.596228981109, 0.249446650178, 0.0506716386264, 0.183056760842, 0.135960702711],
        )
        assert any("by g and year (CR1, 3 clusters" in note for note in model.notes)
        assert any("negative eigenvalues" in note for note in model.notes)


@pytest.mark.parametrize(
    "formula", ["y ~ x * g", "y ~ x + g - 1", "y ~ x + C(year)", "y ~ x + C(firm) + C(state)"]
)
@pytest.mark.parametrize(("rows", "firms"), [(400, 25), (3000, 130)])
def test_follows_the_definition(formula, rows, firms):
    """Few columns are dense and many sparse. With many rows, a part sums its clusters first."""
    panel = make_panel(rows, firms)
    model = gf.lm(formula, panel, cluster=WAYS, weights="w")
    expected = clustered(model.design(panel), panel.y, [panel.firm, panel.year], panel.w)
    close(model.cov, expected, 8, 1e-10)


def test_a_zero_diagonal_is_repaired():
    """Two rows share only a firm and two only a year, so most of the meat lies off its diagonal."""
    table = {"g": list("abab"), "y": [1.0, 3, -1, -3], "firm": [0, 0, 1, 1], "year": [0, 1, 0, 1]}
    model = gf.lm("y ~ g - 1", table, cluster=WAYS)
    close(model.cov, clustered(model.design(table), table["y"], [table[way] for way in WAYS]))


def test_a_way_within_another_changes_nothing():
    panel = PANEL.assign(sector=PANEL.firm // 3)
    model = gf.lm("y ~ x + g", panel, cluster=["firm", "sector"])
    close(model.cov, gf.lm("y ~ x + g", panel, cluster="sector").cov)
    assert not any("eigenvalues" in note for note in model.notes)


def test_offsets_units_and_aliases_cost_no_digits():
    ways = [*WAYS, "state"]
    plain = gf.lm("y ~ x + z", PANEL, cluster=ways)
    moved = PANEL.assign(z=PANEL.z + 1.7e9, twice=2 * PANEL.z, x=PANEL.x * 1e-100)
    errors = gf.lm("y ~ x + z + twice", moved, cluster=ways).se
    close(errors[1:], [plain.se[1] * 1e100, plain.se[2], np.nan])


def test_nearly_collinear_columns():
    x = (PANEL.x * 64).round()
    ways = [*WAYS, "state"]
    plain = gf.lm("y ~ x + z", PANEL.assign(x=x), cluster=ways)
    near = gf.lm("y ~ x + near", PANEL.assign(x=x, near=x + PANEL.z * 2.0**-26), cluster=ways)
    close(near.se[2], plain.se[2] * 2.0**26, 7)


def test_every_form_of_the_option():
    X, expected = PANEL[["x", "z"]], gf.lm("y ~ x + z", PANEL, cluster=WAYS).se
    firm, year = PANEL.firm.to_numpy(), PANEL.year.to_numpy()
    for ways in ([firm, year], (list(firm), PANEL.year), PANEL[WAYS], PANEL[WAYS].to_numpy()):
        close(gf.fit(X.to_numpy(), PANEL.y, cluster=ways).se, expected)
    close(gf.lm("y ~ x + z", PANEL, cluster=("firm", year.astype(str))).se, expected)
    close(gf.fit(PANEL[["x", "z", *WAYS]], PANEL.y, cluster=WAYS).se, expected)
    assert gf.fit([1, 2, 4, 3], [1, 3, 2, 5], cluster=list("aabb")).n_clusters == 2


def test_groups_and_missing_values():
    panel = PANEL.assign(
        year=PANEL.year.where(PANEL.z < 5), firm=PANEL.firm + 99 * (PANEL.g == "b")
    )
    groups = gf.lm("y ~ x + z", panel, cluster=WAYS, by="g", where="x > -2")
    for key, rows in panel.dropna().query("x > -2").groupby("g"):
        close(groups[key].cov, clustered(groups[key].design(rows), rows.y, [rows.firm, rows.year]))
        assert groups[key].n_clusters == rows.year.nunique()


def test_parts_and_threads_change_nothing(tmp_path):
    panel = make_panel(6000, 2500, 40)
    paths = [tmp_path / f"{number}.parquet" for number in range(4)]
    for path, rows in zip(paths, np.split(np.arange(6000), [1, 900, 5990]), strict=True):
        panel.iloc[rows].to_parquet(path)
    one, two = (gf.lm("y ~ x + g", paths, cluster=WAYS, threads=n) for n in (1, 2))
    same_bits(one.cov, two.cov)
    close(one.cov, clustered(one.design(panel), panel.y, [panel.firm, panel.year]))


@pytest.mark.parametrize(
    ("ways", "error", "message"),
    [
        (["firm", "firm"], gf.DataError, "twice"),
        (["firm", "yaer"], gf.DataError, "no column 'yaer'"),
        (["firm", "one"], gf.DataError, "two clusters or more in each way"),
        ([], ValueError, "from 1 to 4 columns"),
        ([*WAYS, "g", "state", "one"], ValueError, "from 1 to 4 columns"),
    ],
)
def test_refusals(ways, error, message):
    with pytest.raises(error, match=message):
        gf.lm("y ~ x", PANEL.assign(one=1), cluster=ways)


def test_a_model_too_wide_to_repair_is_refused():
    number = np.arange(6300)
    table = pd.DataFrame({"y": number % 7, "firm": number // 3, "year": number % 3})
    with pytest.raises(gf.DataError, match="at most 2000 coefficients"):
        gf.lm("y ~ C(firm)", table, cluster=WAYS)
