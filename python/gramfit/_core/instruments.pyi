from . import Estimator, Solution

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
