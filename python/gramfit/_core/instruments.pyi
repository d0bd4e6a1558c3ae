from . import Estimator, Solution, Solutions
from .types import Floats

class TwoStage(Estimator):
    def __init__(self, least_squares: Estimator, /) -> None: ...

class Test:
    statistic: float
    df: float
    df_denominator: float

class Tests:
    first_stage: list[Test]
    conditional: list[Test]
    wu_hausman: Test
    sargan: Test

def tests(solution: Solution, /) -> Tests: ...
def weakest_first_stages(groups: Solutions, /) -> Floats: ...
