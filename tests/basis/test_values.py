import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import BSpline
from scipy.special import expit

import gramfit as gf
from gramfit.basis import Custom, Fourier, Gaussian, Polynomial, Sigmoid, Spline, Wavelet

X = np.array([0.5, 1, 2, 3.5, 4, 6, 7.5, 9, 12, 20])
NEW = np.array([-3, 2.5, 11, 25])

# predict(term, c(-3, 2.5, 11, 25)) in R 4.2, with x as above.
R_VALUES = {
    "poly(x, 3)": [
        [-0.532428098292, 1.07107283662, -2.67793306769],
        [-0.225794114982, 0.0922546930574, 0.181645891364],
        [0.248094768314, -0.364813501779, -0.478861585943],
        [1.02861763492, 1.6767379387, 4.67828290779],
    ],
    "bs(x, df=5)": [
        [-11.8935185185, 2.82692307692, -0.104700854701, 0, 0],
        [0.572940287226, 0.370486656201, 0.019536019536, 0, 0],
        [0, 0.181258741259, 0.499944564526, 0.296844694215, 0.021952],
        [0, -0.03108003108, 0.479932189023, -2.19285215794, 2.744],
    ],
    "bs(x, knots=c(3, 8), degree=2, intercept=TRUE)": [
        [5.76, -5.41333333333, 0.653333333333, 0, 0],
        [0.04, 0.746666666667, 0.213333333333, 0, 0],
        [0, 0, 0.397058823529, 0.540441176471, 0.0625],
        [0, 0, 0.122549019608, -1.12949346405, 2.00694444444],
    ],
    "ns(x, df=3)": [
        [0.352833416905, -0.818573527221, 0.465740110315],
        [-0.165121631485, 0.428405750368, -0.243748099348],
        [0.458698925704, 0.392534576284, -0.0324922432462],
        [-0.70007877117, 0.424182749114, 1.27589602206],
    ],
    "ns(x, 1)": [[-0.143909899491], [0.0822342282807], [0.431729698474], [1.00736929644]],
    "ns(x, knots=c(3, 8), Boundary.knots=c(1, 15), intercept=TRUE)": [
        [-1.71166929024, -0.506329568406, 1.37432311425, -0.867993545839],
        [0.356497780282, -0.117461291802, 0.365561844512, -0.230881164955],
        [0.053409415985, 0.426258806245, 0.300737759144, 0.218581665904],
        [0, -1.83032490975, 0.682310469314, 2.14801444043],
    ],
}


def term_values(term, new=NEW):
    return gf.lm(f"y ~ 0 + {term}", {"x": X, "y": np.sin(X)}).design({"x": new})


def basis_values(basis, x=X, new=NEW):
    return gf.fit(x, np.arange(len(x)), basis=basis).design(new)[:, 1:]


@pytest.mark.parametrize("term", R_VALUES)
def test_values_inside_and_outside_the_range_are_those_of_r(term):
    assert_allclose(term_values(term), R_VALUES[term], rtol=1e-10, atol=1e-14)


def test_poly_takes_the_coefficients_that_r_keeps():
    # attr(poly(x, 3), "coefs")
    alpha = "c(6.55, 13.01162094956873, 10.058448470660441)"
    norm2 = "c(1, 10, 321.725, 12707.303364674799, 200618.00923923554)"
    values = term_values(f"poly(x, 3, alpha={alpha}, norm2={norm2})")
    assert_allclose(values, R_VALUES["poly(x, 3)"], rtol=1e-10)


def test_poly_of_two_inputs():
    data = {"x": X, "z": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3], "y": np.sin(X)}
    model = gf.lm("y ~ 0 + poly(x, z, degree=2)", data)
    # poly(x, z, degree=2)[2, ]
    assert [name[-4:-1] for name in model.names] == ["1.0", "2.0", "0.1", "1.1", "0.2"]
    expected = [-0.309421564976, 0.305979007394, -0.39139189292, 0.121105092026, 0.370663159588]
    assert_allclose(model.design(data)[1], expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("x", "degree"),
    [
        (np.linspace(0, 1, 20_000), 15),
        (1.7e9 + 1e3 * np.arange(500), 6),
        (np.random.default_rng(0).lognormal(sigma=1.5, size=5000), 8),
        (1e-120 * np.arange(100), 5),
    ],
    ids=["even", "offset", "skewed", "tiny"],
)
def test_poly_is_orthonormal(x, degree):
    design = gf.lm(f"y ~ poly(x, {degree})", {"x": x, "y": np.cos(x)}).design({"x": x})
    design[:, 0] /= np.sqrt(len(x))
    assert_allclose(design.T @ design, np.eye(degree + 1), atol=1e-10)


def test_scale():
    assert_allclose(term_values("scale(x)")[:, 0], (NEW - X.mean()) / X.std(ddof=1))
    assert_allclose(term_values("scale(x, scale=FALSE)")[:, 0], NEW - X.mean())
    assert_allclose(term_values("scale(x, 2, 4)")[:, 0], (NEW - 2) / 4)


def test_scale_near_the_largest_float():
    data = {"x": X * 8e306, "y": np.sin(X)}
    assert_allclose(gf.lm("y ~ 0 + scale(x)", data).design(data), term_values("scale(x)", X))


def test_polynomial_has_every_cross_term():
    a, b = inputs = np.random.default_rng(0).normal(size=(2, 20))
    model = gf.fit(inputs.T, a, basis=Polynomial(2))
    assert list(model.names) == ["Intercept", "x0", "x1", "x0^2", "x0:x1", "x1^2"]
    assert_allclose(model.design(inputs.T)[:, 1:].T, [a, b, a * a, a * b, b * b])


def test_gaussians_and_sigmoids_are_as_wide_as_their_spacing():
    distances = (NEW[:, None] - np.linspace(0.5, 20, 4)) / 6.5
    assert_allclose(basis_values(Gaussian(4)), np.exp(-(distances**2) / 2), rtol=1e-14)
    assert_allclose(basis_values(Sigmoid(4)), expit(distances), rtol=1e-14)
    assert_array_equal(basis_values(Gaussian(2), new=[-1e300, 1e4]), 0)
    assert_array_equal(basis_values(Sigmoid(2), new=[-1e300, 1e4]), [[0, 0], [1, 1]])


def test_gaussians_in_two_dimensions():
    points = np.random.default_rng(0).normal(size=(30, 2))
    centers = np.array([[0, 0], [3, 4], [-3, 4]])
    squares = ((points[:, None] - centers) ** 2).sum(axis=2)
    assert_allclose(basis_values(Gaussian(centers=centers), points, points), np.exp(-squares / 50))
    grid = np.array([[0, 0], [1, 0], [0, 10], [1, 10]])
    squares = (((points[:, None] - grid) / [1, 10]) ** 2).sum(axis=2)
    basis = Gaussian(2, bounds=[[0, 1], [0, 10]])
    assert_allclose(basis_values(basis, points, points), np.exp(-squares / 2))


def test_fourier_keeps_its_phase_at_unix_times():
    seconds = np.random.default_rng(0).integers(-(10**10), 10**10, 500)
    angles = 2 * np.pi * (seconds[:, None] * np.arange(1, 8) % 86400) / 86400
    expected = np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(500, 14)
    assert_allclose(basis_values(Fourier(7, 86400), new=seconds), expected, atol=2e-15, rtol=0)


def test_a_sine_that_vanishes_at_every_month_is_aliased():
    month = np.arange(120)
    model = gf.lm("y ~ fourier(t, 6, 12)", {"t": month, "y": np.sqrt(month)})
    assert list(model.aliased) == ["fourier(t, 6, 12)[sin6]"]


def test_haar_wavelets():
    values = basis_values(Wavelet(2, bounds=[0, 8]), new=[-0.1, 0, 2, 3.9, 4, 6, 8, 8.1])
    expected = [[0, 1, 1, 1, -1, -1, -1, 0], [0, 1, -1, -1, 0, 0, 0, 0], [0, 0, 0, 0, 1, -1, -1, 0]]
    assert_array_equal(values.T, expected)


def test_ricker_wavelets():
    t = (NEW[:, None] - [4, 2, 6]) / [4, 2, 2]
    expected = (1 - t**2) * np.exp(-(t**2) / 2)
    assert_allclose(basis_values(Wavelet(2, "ricker", bounds=[0, 8])), expected, rtol=1e-13)


@pytest.mark.parametrize("degree", [1, 2, 3, 7])
def test_b_splines_with_a_repeated_knot_match_scipy(degree):
    knots, new = [2, 5, 5, 11], np.linspace(-2, 22, 97)
    padded = np.r_[[0] * (degree + 1), knots, [20] * (degree + 1)]
    expected = BSpline.design_matrix(new, padded, degree, extrapolate=True).toarray()
    basis = Spline(knots=knots, degree=degree, bounds=[0, 20])
    assert_allclose(basis_values(basis, new=new), expected[:, 1:], rtol=1e-12, atol=1e-14)


TWINS = {
    "poly(x, 3, raw=True)": Polynomial(3),
    "gauss(x, 4, width=2)": Gaussian(4, width=2),
    "sigmoid(x, centers=c(1, 5))": Sigmoid(centers=[1, 5]),
    "wavelet(x, 2)": Wavelet(2),
    "wavelet(x, 2, 'ricker')": Wavelet(2, "ricker"),
    "fourier(x, 2)": Fourier(2),
    "bs(x, 5)": Spline(5),
    "ns(x, 3)": Spline(3, natural=True),
}


@pytest.mark.parametrize("term", TWINS)
def test_formulas_arrays_and_saved_models_agree(term, tmp_path):
    gf.fit(X, np.sin(X), basis=TWINS[term]).save(tmp_path / "model.json")
    assert_array_equal(gf.load(tmp_path / "model.json").design(NEW)[:, 1:], term_values(term))


@pytest.mark.parametrize("basis", [*TWINS.values(), lambda x: np.where(x > 3, 1, 0)], ids=type)
def test_no_basis_hides_a_missing_or_infinite_input(basis):
    model = gf.fit(X, np.sin(X), basis=basis)
    assert np.isnan(model.predict([np.nan, 1.0])).tolist() == [True, False]
    with pytest.raises(gf.DataError, match="infinite"):
        model.predict([1.0, np.inf])


def test_a_function_as_a_basis():
    x = np.linspace(1, 5, 30_000)
    basis = Custom(lambda rows: np.hstack([np.log(rows), 1 / rows]), ["log", "inverse"])
    model = gf.fit(x, 1 + 2 * np.log(x) - 3 / x, basis=basis, threads=2)
    assert list(model.names) == ["Intercept", "log", "inverse"]
    assert_allclose(model.coef, [1, 2, -3])


def test_a_function_must_treat_each_row_on_its_own():
    with pytest.raises(gf.FormulaError, match="a block at a time"):
        gf.fit(X, X, basis=lambda rows: rows / rows.max())
    with pytest.raises(gf.DataError, match="a row for each row"):
        gf.fit(X, X, basis=lambda rows: rows.T)
