"""The first seeds of `scripts/differential`, and later ones that have found a fault."""

import pytest

from differential.cases import draw_case
from differential.comparison import check

SEEDS = [*range(500), 507, 965, 1194, 1517, 1599, 1639, 1671, 1998, 2025, 2078, 7544, 8772, 13258]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_figure_agrees_with_exact_arithmetic(seed, tmp_path):
    case = draw_case(seed)
    failures = check(case, tmp_path).failures
    assert not failures, "\n".join([f"scripts/differential --seed {seed}", str(case), *failures])
