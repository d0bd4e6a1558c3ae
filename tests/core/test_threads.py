import _thread
import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gramfit as gf


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    rows = 900_000
    x, z, noise = rng.normal(size=(3, rows))
    z[600_000:] = x[600_000:] + 1e-7 * z[600_000:]
    g = rng.integers(60, size=rows)
    return {"x": x + 1e6, "z": z, "g": g, "w": rng.random(rows), "y": x + z + g + noise}


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + z", {}),
        ("y ~ x + z", {"solver": "qr", "weights": "w"}),
        ("y ~ x + C(g)", {"cov": "HC3"}),
        ("y ~ x + z", {"cluster": "g"}),
        ("y ~ x + z", {"by": "g"}),
    ],
)
def test_the_count_of_threads_changes_no_bit(table, formula, options):
    def figures(threads):
        result = gf.lm(formula, table, threads=threads, **options).coef_table()
        return result["coef"].tobytes(), result["se"].tobytes()

    assert figures(1) == figures(2) == figures(7)


@pytest.mark.parametrize("rows", [1500, 9000])
def test_threads_that_share_a_wide_fit_change_no_bit(rows):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(rows, 521)), rng.normal(size=rows)
    models = [gf.fit(X, y, threads=threads) for threads in (1, 2, 7)]
    assert len({model.coef.tobytes() + model.se.tobytes() for model in models}) == 1
    design = np.column_stack((np.ones(rows), X))
    inverse = np.linalg.inv(design.T @ design)
    np.testing.assert_allclose(models[0].coef, inverse @ (y @ design), rtol=0, atol=1e-12)
    np.testing.assert_allclose(
        models[0].se ** 2 / models[0].sigma ** 2, inverse.diagonal(), rtol=1e-10
    )


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ poly(z, 2, raw=TRUE)"])
def test_threads_that_share_small_groups_change_no_bit(table, formula):
    table = {**table, "g": np.random.default_rng(2).geometric(1e-4, len(table["g"]))}
    results = [gf.lm(formula, table, by="g", threads=count).coef_table() for count in (1, 2, 7)]
    assert len({each["coef"].tobytes() + each["se"].tobytes() for each in results}) == 1


def coefficients(table):
    return gf.lm("y ~ x + z", table, threads=3).coef.tobytes()


def robust_errors(seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(100_000, 4)), random.normal(size=100_000)
    return gf.fit(X, y, cov="HC1").se.tobytes()


def test_fits_from_many_python_threads_at_once(table):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(coefficients, [table] * 16)) == [coefficients(table)] * 16
        assert list(pool.map(robust_errors, range(12))) == list(map(robust_errors, range(12)))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_after_fork(table):
    expected = {coefficients: coefficients(table), robust_errors: robust_errors(0)}
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for fit, given in ((coefficients, table), (robust_errors, 0)):
            assert pool.apply_async(fit, [given]).get(timeout=120) == expected[fit]


@pytest.mark.parametrize("columns", [3, 700])
@pytest.mark.parametrize("threads", [1, 2, 8])
def test_ctrl_c_stops_a_fit_that_would_take_days(threads, columns, request):
    # A job that a shell starts in the background ignores the signal.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    X = np.broadcast_to(np.arange(float(columns)), (10**14, columns))
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        gf.fit(X, X[:, 1], threads=threads)
