"""Agreement with statsmodels, R, scipy.stats and two textbook tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import gramfit as gf
from support import close, same_fit

WINE = "quality ~ ."
# R: m <- lm(formula, data); s <- summary(m); c(nobs(m), s$sigma, s$r.squared, s$adj.r.squared,
# s$fstatistic[1], logLik(m), AIC(m), BIC(m)), and the last row of s$coefficients.
REAL = {
    "Advertising.csv": (
        "Sales ~ TV + Radio + Newspaper",
        "200 1.6855103734147 0.8972106381790 0.8956373316205 570.2707036590939 "
        "-386.1811179443832 782.3622358887663 798.8538227215065 "
        "-0.001037493042476 0.005871009647086 -0.176714586560274 0.859915050080577",
    ),
    "Auto.csv": (
        "mpg ~ horsepower + I(horsepower**2) + C(origin)",
        "392 4.1419186849769 0.7212655190234 0.7183845424758 250.3545263614417 "
        "-1110.8022035853942 2233.6044071707884 2257.4319782095313 "
        "4.100020704276 0.6009858828767 6.822158092385 3.468426195808e-11",
    ),
    "penguins.csv": (
        "body_mass_g ~ flipper_length_mm + species * sex",
        "333 287.3273255640681 0.8749715638430 0.8726704269812 380.2344738261112 "
        "-2353.9563713043640 4723.9127426087280 4754.3778825285717 "
        "44.0341013186880 71.9656112761998 0.6118769859355 0.5410456389967",
    ),
    "winequality-red.csv": (
        WINE,
        "1599 0.6480112080541 0.3605517030387 0.3561194842192 81.3479021953908 "
        "-1569.1382762913174 3164.2765525826348 3234.1792908494763 "
        "0.2761976992269 0.02648358618333 10.42901430777 1.123028639298e-24",
    ),
    "prostate.data": (
        "lpsa ~ lcavol + lweight + age + svi",
        "97 0.7066872148923 0.6408202916463 0.6252037825875 41.0347978047586 "
        "-101.3950903455944 214.7901806911889 230.2384465622092 "
        "0.664221984723314 0.206818882230787 3.211611906799286 0.001819148263014",
    ),
    "diamonds.csv": (
        "np.log(price) ~ np.log(carat) + cut + color + clarity",
        "53940 0.1338016837619 0.9826161387244 0.9826103356143 169325.7773093 "
        "31966.68694834 -63893.37389668 -63715.46134475 "
        "0.94727105866165 0.00541829563404 174.82823430869556 0",
    ),
}


def agrees_with_r(model, text):
    figures = [model.n, model.sigma, model.r2, model.r2_adj, model.f, model.loglik]
    figures += [model.aic, model.bic, model.coef[-1], model.se[-1], model.t[-1], model.p[-1]]
    close(figures, list(map(float, text.split())))


@pytest.mark.parametrize("name", REAL)
def test_real_files_agree_with_r(shared_data, name, solver):
    formula, figures = REAL[name]
    agrees_with_r(gf.lm(formula, shared_data / "real" / name, solver=solver), figures)


def test_weights_without_an_intercept_agree_with_r(shared_data):
    # lm(Sales ~ TV + Radio - 1, advertising, weights = Newspaper)
    path = shared_data / "real" / "Advertising.csv"
    agrees_with_r(
        gf.lm("Sales ~ TV + Radio - 1", path, weights="Newspaper"),
        "200 10.0627686624129 0.9869202099819 0.9867880908908 7469.9288484521931 "
        "-436.9636269160363 879.9272538320727 889.8222059317168 "
        "0.2295172943471 0.006454546761618 35.55901023321 6.476515656028e-88",
    )


@pytest.mark.parametrize("name", REAL)
def test_real_files_agree_with_statsmodels(shared_data, name):
    path, (formula, _) = shared_data / "real" / name, REAL[name]
    separator = {"winequality-red.csv": ";", "prostate.data": "\t"}.get(name, ",")
    frame = pd.read_csv(path, sep=separator, na_values="?")
    model = gf.lm(formula, path)
    if formula == WINE:
        formula = "quality ~ " + " + ".join(f"Q('{column}')" for column in frame.columns[:-1])
    theirs = smf.ols(formula, frame).fit()

    def plain(label):
        return "".join(filter(str.isalnum, label.removeprefix("Q").replace("np.", "")))

    order = [[*map(plain, theirs.params.index)].index(plain(label)) for label in model.names]
    close(model.coef, theirs.params.iloc[order])
    close(model.se, theirs.bse.iloc[order])
    close(model.p, theirs.pvalues.iloc[order], 9, 1e-300)
    close(model.conf_int(0.9), theirs.conf_int(0.1).iloc[order])
    scale = np.outer(model.se, model.se)
    close(model.cov / scale, theirs.cov_params().iloc[order, order] / scale, 9, 1e-10)
    close([model.sse, model.ssr, model.sst], [theirs.ssr, theirs.ess, theirs.centered_tss])
    close(model.sigma_ml, np.sqrt(theirs.ssr / theirs.nobs))
    assert model.n_dropped == len(frame) - theirs.nobs
    close(model.residuals(path), theirs.resid.reindex(frame.index), 9, 1e-9 * model.sigma)


def test_intervals_agree_with_r(shared_data):
    # predict(m, data.frame(flipper_length_mm = 200, species = "Gentoo", sex = "male"),
    #         interval = ..., level = 0.9)
    model = gf.lm(REAL["penguins.csv"][0], shared_data / "real" / "penguins.csv")
    row = {"flipper_length_mm": 200, "species": "Gentoo", "sex": "male"}
    close(model.predict(row, "confidence", 0.9), [[5043.545945979, 4926.715214577, 5160.37667738]])
    close(model.predict(row, "prediction", 0.9), [[5043.545945979, 4555.400638007, 5531.691253951]])


def centred_orthonormal(rows, columns):
    noise = np.random.default_rng(1).normal(size=(rows, columns))
    return np.linalg.qr(noise - noise.mean(axis=0))[0]


def test_textbook_simple_regression():
    s, intercept_se, slope_se = 16.9065, 10.66, 0.004370
    spread = s / slope_se
    mean = spread * np.sqrt((intercept_se / s) ** 2 - 1 / 15)
    direction, error = centred_orthonormal(15, 2).T
    x = mean + spread * direction
    model = gf.fit(x, -29.59 + 0.077939 * x + s * np.sqrt(13) * error)
    close([*model.coef, *model.se, model.sigma], [-29.59, 0.077939, intercept_se, slope_se, s])
    assert (f"{model.t[0]:.2f}", f"{model.t[1]:.3f}") == ("-2.78", "17.835")
    assert f"{model.p[0]:.3f}" == "0.016"
    assert "S = 16.9065" in model.summary()


def test_textbook_analysis_of_variance():
    first, second, error = centred_orthonormal(10, 3).T
    y = 250 + np.sqrt(54809.18) * (0.6 * first + 0.8 * second) + np.sqrt(25440.82) * error
    model = gf.fit(np.column_stack((3 + first, first + second)), y)
    table = model.anova()
    assert table.labels == ["Model", "Error", "Total"]
    close([table["df"], table["ss"]], [[2, 7, 9], [54809.18, 25440.82, 80250]])
    shown = f"{model.r2:.3f} {table['ms'][1]:.2f} {table['f'][0]:.3f} {table['p'][0]:.4f}"
    assert shown == "0.683 3634.40 7.540 0.0179"


@pytest.mark.parametrize("rows", [5, 30, 3000])
def test_distributions_are_those_of_scipy_stats(rows):
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, 2))
    model = gf.fit(X, X @ [0.3, 0] + random.normal(size=rows))
    df = rows - 3
    close(model.p, 2 * stats.t.sf(abs(model.t), df), 13)
    close(model.f_p, stats.f.sf(model.f, 2, df), 13)
    close(model.test("x0 = 0").critical(0.99), stats.t.ppf(0.995, df), 12)
    close(model.test("x0 = 0, x1 = 0").critical(0.99), stats.f.ppf(0.99, 2, df), 12)


def test_frequency_weights_are_repeated_rows(table, solver):
    repeated = table.loc[table.index.repeat(table["count"])]
    weighted = gf.lm("y ~ a * g", table, weights="count", weight_kind="frequency", solver=solver)
    plain = gf.lm("y ~ a * g", repeated)
    same_fit(weighted, plain)
    close(
        [weighted.r2_adj, weighted.bic, weighted.sigma_ml],
        [plain.r2_adj, plain.bic, plain.sigma_ml],
    )
    close(weighted.anova(type=2)["p"], plain.anova(type=2)["p"])
    close(weighted.predict(table, "prediction"), plain.predict(table, "prediction"))
    close(*([*each.to_dict().values()] for each in (weighted.score(table), plain.score(repeated))))


def test_precision_weights_agree_with_statsmodels(table, solver):
    model = gf.lm("y ~ g + a", table, weights="w", solver=solver)
    theirs = smf.wls("y ~ g + a", table, weights=table.w).fit()
    close([model.coef, model.se], [theirs.params, theirs.bse])
    close([model.r2, model.r2_adj, model.f], [theirs.rsquared, theirs.rsquared_adj, theirs.fvalue])
    close([model.loglik, model.aic], [theirs.llf, theirs.aic + 2])
    bands = theirs.get_prediction(table, weights=table.w).summary_frame()
    close(
        model.predict(table, "prediction", weights="w"),
        bands[["mean", "obs_ci_lower", "obs_ci_upper"]],
        8,
    )
