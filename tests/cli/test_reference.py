import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import evofs
from evofs.cli import curves
from evofs.report.prose.formulas import plain_math

ROOT = Path(__file__).parents[2]
TWINS = '''
import numpy as np
import evofs

class Walk(evofs.Optimizer):
    """Clears \\x1b[2J the [red]screen."""
    name = "twin"
    weights: np.ndarray | None = None

class Half(evofs.Schedule):
    name = "twin"
    share: float = 0.5
    def __call__(self, iteration, progress, size):
        return round(size * self.share)

@evofs.hookimpl
def evofs_optimizers():
    return [Walk]

@evofs.hookimpl
def evofs_schedules():
    return [Half]
'''


def test_list_gives_the_names_of_each_kind(command):
    Path("twins.py").write_text(TWINS)
    names = json.loads(command("list", "--json", "--plugins", "twins.py")[1])
    assert [*names] == [
        *("optimizers", "transfers", "schedules", "local_searches", "evaluators"),
        *("rankings", "starts", "objectives", "measures"),
    ]
    assert {"bmfo", "twin"} <= set(names["optimizers"])
    assert "sa" in names["local_searches"]
    out = command("list", "--plugins", "twins.py")[1]
    assert "[red]screen" in out
    assert "\x1b" not in out


def test_list_warns_of_a_broken_package_and_imports_nothing_heavy(tmp_path):
    metadata = tmp_path / "broken-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: broken\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[evofs]\nbroken = not_there\n")
    code = (
        "import sys, evofs.cli; evofs.cli.main(['list', '--json']);"
        "assert not {'sklearn', 'scipy', 'numba', 'pandas', 'matplotlib'} & sys.modules.keys()"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment, check=True
    )
    assert "bmfo" in json.loads(done.stdout)["optimizers"]
    assert "not_there (from broken)" in done.stderr


def test_the_catalogue_page_is_current(command):
    page = (ROOT / "docs" / "catalogue.md").read_text("utf-8")
    assert page == command("list", "--markdown")[1], "evofs list --markdown > docs/catalogue.md"


def test_show_gives_the_citation_defaults_and_ranges(command):
    out = command("show", "sa")[1]
    assert "Kirkpatrick" in out
    assert "cooling = 0.93 number > 0 and < 1" in " ".join(out.split())
    assert "stages (required)" in command("show", "relay")[1]
    assert "Did you mean 'bmfo'?" in command("show", "bmfoo")[2]


def test_show_gives_the_formula_of_each_pairing(command):
    assert "z = 10 x - 5" in command("show", "s2")[1]
    assert "z = 10 x - 5" in command("show", '{"name": "bgwo", "transfer": "s2"}')[1]
    literal = command("show", '{"name": "s2", "literal": true}')[1]
    assert "z = x" in literal and "10 x" not in literal


def test_show_writes_formulas_as_text_unless_latex_is_asked_for(command):
    assert "P(flip) = |z| / √(1 + z^2), z = v" in command("show", "bda")[1]
    assert r"\frac{|z|}{\sqrt{1 + z^{2}}}" in command("show", "bda", "--latex")[1]


def test_every_command_in_the_catalogue_has_a_plain_form():
    catalogue = (ROOT / "docs" / "catalogue.md").read_text("utf-8")
    formulas = " ".join(re.findall(r"```math\n(.*?)\n```", catalogue))
    commands = set(re.findall(r"\\([A-Za-z]+)", formulas))
    spelt_out = {name for name in commands if plain_math(f"\\{name}") == name}
    assert len(commands) > 40
    assert spelt_out <= {"arctan", "arg", "cos", "exp", "ln", "log", "max", "min", "sin", "tanh"}


def test_show_gives_both_kinds_of_a_name_and_saves_the_curve(command):
    Path("twins.py").write_text(TWINS)
    status, out, _ = command("show", "twin", "--save", "twin.png", "--plugins", "twins.py")
    assert status == 0
    assert "twin: optimizer" in out
    assert "twin: schedule" in out
    assert "    5 |" + "*" * 61 in out
    assert Path("twin.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("name", "file"), [("bmfo", "a.png"), ("s2", "a.doc"), ("s2", "no/a.png")])
def test_show_explains_a_figure_it_cannot_save(command, name, file):
    assert command("show", name, "--save", file)[0] == 2


@pytest.mark.parametrize(
    ("transfer", "label", "formula"),
    [
        ("s1", "", lambda x: 1 / (1 + np.exp(-2 * x))),
        ("v2", "", lambda x: np.abs(np.tanh(x))),
        ("time-varying", "at first", lambda x: 1 / (1 + np.exp(-x / 4))),
        ("time-varying", "at last", lambda x: 1 / (1 + np.exp(-x / 0.01))),
    ],
)
def test_a_drawn_curve_is_the_formula(transfer, label, formula):
    chart = curves.chart(evofs.build(transfer, evofs.Transfer))
    assert chart.lines[label] == pytest.approx(formula(chart.x), abs=0.015)


@pytest.fixture
def validator(command):
    Path("twins.py").write_text(TWINS)
    schema = json.loads(command("schema", "--plugins", "twins.py")[1])
    return jsonschema.Draft202012Validator(schema)


def test_the_schema_accepts_real_specs(validator):
    validator.check_schema(validator.schema)
    methods = [
        *("twin", "sa", "guided"),
        {"name": "bmfo", "schedule": {"name": "twin", "share": 0.2}, "grid": {"size": [5, 9]}},
        {"name": "relay", "label": "two", "stages": ["bgwo", {"name": "sa", "cooling": 0.9}]},
        {"name": "relay", "grid": {"stages": [["bda"], ["bda", "sa"]]}},
        {"name": "top-k", "evaluator": {"name": "knn", "validation": 5}},
        {"name": "top-k", "ranking": {"name": "mrmr", "bins": 4}, "budget": {"iterations": 3}},
        {"name": "guided", "rankings": "lasso", "objective": {"name": "cost", "costs": {"a": 2}}},
        {"name": "bgwo", "start": [[1, 0], [0, 1]], "transfer.literal": True, "alpha": 0.9},
        {"name": "sparse-ea", "start": {"name": "guided", "rankings": ["mrmr", "anova"]}},
    ]
    files = ["uci18", "mine.csv", {"path": "a.xlsx", "ignore": "id", "keep": ["age", 2]}]
    validator.validate({"datasets": files, "methods": methods, "test": {"folds": 5}})
    models = ["ridge", {"name": "knn", "k": 1, "label": "1-NN"}]
    validator.validate({"datasets": "wine", "measures": ["g_mean"], "models": models})
    validator.validate({"datasets": "wine", "methods": "bda", "$schema": "schema.json"})
    for example in (ROOT / "examples").glob("*.json"):
        validator.validate(json.loads(example.read_bytes()))
    filled = {"datasets": ["iris"], "methods": ["bmfo", "bda-sa"], "runs": 1, "output": "out"}
    evofs.run(filled, jobs=1, report=False, progress=False)
    validator.validate(json.loads(Path("out/spec.json").read_bytes()))


def test_the_schema_accepts_every_plugins_own_defaults(validator):
    for kind, key in ((evofs.Optimizer, "methods"), (evofs.Evaluator, "evaluator")):
        for name, cls in evofs.registry().classes(kind).items():
            component = cls(stages=["bda", "sa"]) if name == "relay" else cls()
            validator.validate({"datasets": "wine", key: json.loads(json.dumps(component.spec()))})


def test_the_schema_rejects_misspelt_specs(validator):
    for wrong in [
        {"run": 3},
        {"datasets": []},
        {"datasets": [{"path": "a.csv", "tagret": "y"}]},
        {"budget": {"evals": 5}},
        {"evaluator": {"name": "knn", "loss": "eror"}},
        {"methods": ["bmfoo"]},
        {"methods": ["s2"]},
        {"objective": "costs"},
        {"measures": ["recal"]},
        {"methods": [{"name": "bmfo", "alpha": 2}]},
        {"methods": [{"name": "bmfo", "start": [[0, 4]]}]},
        {"methods": [{"name": "top-k", "ranking": "mutual_info"}]},
        {"methods": [{"size": 5}]},
        {"methods": [{"name": "bmfo", "sise": 5}]},
        {"methods": [{"name": "bmfo", "size": 1}]},
        {"methods": [{"name": "bmfo", "transfer": "linear"}]},
        {"methods": [{"name": "bmfo", "evaluator": "knm"}]},
        {"methods": [{"name": "relay"}]},
        {"methods": [{"name": "relay", "stages": [{"name": "sa", "colling": 0.9}]}]},
        {"methods": [{"name": "relay", "stages": [{"name": "sa", "label": "inner"}]}]},
    ]:
        assert not validator.is_valid({"datasets": ["wine"]} | wrong), wrong
