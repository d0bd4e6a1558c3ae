"""Everything that a user can call has a docstring."""

import inspect
from functools import cached_property
from types import FunctionType

import pytest

import gramfit as gf
import gramfit.sklearn
from gramfit.inference.diagnostics import Check
from gramfit.inference.hypothesis import HypothesisTest
from gramfit.prediction.scoring import Score
from gramfit.report.summary import Summary

MODULES = (gf, gf.basis, gf.sklearn)
EXPORTS = [getattr(module, name) for module in MODULES for name in module.__all__]
OTHER_RESULTS = [Check, HypothesisTest, Score, Summary]
PUBLIC = [gf, gramfit.sklearn, *EXPORTS, *OTHER_RESULTS]


def public_members(kind):
    """The names of the methods and properties that this package gives a class."""
    kinds = property | cached_property | classmethod | staticmethod | FunctionType
    return {
        name
        for base in kind.__mro__
        if base.__module__.startswith("gramfit")
        for name, member in vars(base).items()
        if not name.startswith("_") and isinstance(member, kinds)
    }


@pytest.mark.parametrize("item", PUBLIC, ids=lambda item: item.__name__)
def test_it_has_a_docstring_of_its_own(item):
    assert item.__doc__
    # A dataclass or named tuple without one is given its signature.
    assert not item.__doc__.startswith(f"{item.__name__}(")


@pytest.mark.parametrize(
    "kind", list(filter(inspect.isclass, PUBLIC)), ids=lambda kind: kind.__name__
)
def test_its_methods_and_properties_have_docstrings(kind):
    """A method that overrides another may share its docstring, as `help` shows."""
    assert [name for name in public_members(kind) if not inspect.getdoc(getattr(kind, name))] == []


def test_inherited_members_are_found():
    assert {"coef", "se", "predict", "refit"} <= public_members(gf.Model)
