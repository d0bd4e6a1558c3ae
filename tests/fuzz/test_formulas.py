from fuzz.formulas import run_case


def test_random_formulas_give_a_model_or_a_refusal():
    assert sum(map(run_case, range(400))) > 80
