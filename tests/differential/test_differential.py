"""The first seeds of `scripts/differential`, and later ones that have found a fault."""

import pytest

from differential.cases import draw_case
from differential.comparison import check
from differential.panels.cases import draw_panel
from differential.panels.comparison import check_panel

SEEDS = [
    *range(500),
    507,
    965,
    1174,
    1194,
    1199,
    1517,
    1599,
    1639,
    1671,
    1998,
    2025,
    2078,
    5797,
    7544,
    8772,
    13258,
    17149,
    17533,
    40169,
]
PANEL_SEEDS = [*range(100), 157, 1964, 627, 1794, 2443, 3138, 4299, 4449, 5917, 6991]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_figure_agrees_with_exact_arithmetic(seed, tmp_path):
    case = draw_case(seed)
    failures = check(case, tmp_path).failures
    assert not failures, "\n".join([f"scripts/differential --seed {seed}", str(case), *failures])


@pytest.mark.parametrize("seed", PANEL_SEEDS)
def test_every_figure_of_a_panel_agrees_with_exact_arithmetic(seed, tmp_path):
    case = draw_panel(seed)
    failures = check_panel(case, tmp_path).failures
    command = f"scripts/differential --panels --seed {seed}"
    assert not failures, "\n".join([command, str(case), *failures])
