"""Imports run one way."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("errors", "extras", "names", "_core", "formatting", "quantiles"),
    *("plan", "data", "table", "execution", "options", "basis", "formula", "arguments"),
    *("covariance", "estimators", "inference", "prediction", "report", "saved"),
    *("api", "cli", "sklearn"),
]
BACK_TO_THE_ACCUMULATOR = {("gramfit.api.regression", "gramfit.api.accumulator")}


def imports():
    """Each module's imports from the package, also those in functions and for types alone."""
    files = {}
    for path in (ROOT / "python" / "gramfit").rglob("*.py"):
        dotted = ".".join(path.relative_to(ROOT / "python").with_suffix("").parts)
        files[dotted.removesuffix(".__init__")] = path, dotted.rpartition(".")[0]
    graph = {module: set() for module in files}
    for module, (path, package) in files.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    target = f"{source}.{alias.name}"
                    graph[module] |= {target if target in files else source} & files.keys()
    return graph


def test_each_layer_uses_only_those_above_it():
    layers = [f"gramfit.{name}" for name in LAYERS] + ["gramfit", "gramfit.__main__"]

    def rank(module):
        return layers.index(".".join(module.split(".")[:2]))

    edges = [(module, each) for module, used in imports().items() for each in used]
    assert [(module, used) for module, used in edges if rank(used) > rank(module)] == []


def test_no_modules_import_each_other():
    graph = imports()
    for module, used in BACK_TO_THE_ACCUMULATOR:
        graph[module].remove(used)
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)
