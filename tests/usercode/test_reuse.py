"""A run is reused only while all the code that it can reach is unchanged."""

import importlib
import os
import pickle
import subprocess
import sys

import pytest

import evofs


@pytest.fixture(autouse=True)
def forget_imports(here):
    """Tests import modules of the same names from different folders."""
    yield
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(here)):
            del sys.modules[name]


ONE_FEATURE = "search.evaluate([[at == {} for at in range(8)]])"


def run(spec, **changes):
    return evofs.run(spec | changes, jobs=1, output="results", report=False)


def chosen(results, method="mine"):
    return set(results.runs[results.runs.method == method].selected)


@pytest.mark.parametrize("written", ["mine.py", "mine"])
def test_editing_a_plugin_or_what_it_imports_recomputes_it_alone(written, spec, plugin, here):
    plugin("from helpers import near\n" + ONE_FEATURE.format("near.AT"))
    (here / "helpers").mkdir()
    (here / "helpers/near.py").write_text("from .far import AT")
    spec |= {"methods": ["mine", "other"], "plugins": [written, plugin(name="other")]}
    for at, name, reused in ((0, "p", 0), (1, "q", 6), (0, "p", 9)):
        (here / "helpers/far.py").write_text(f"AT = {at}")
        os.utime(here / "helpers/far.py", (0, 0))  # a .pyc file would pass for current
        results = run(spec)
        assert (chosen(results), results.reused) == ({f'["{name}"]'}, reused)
    plugin(ONE_FEATURE.format(3))
    assert chosen(run(spec)) == {'["r"]'}


def test_a_module_elsewhere_on_the_path_counts_too(spec, plugin, here, monkeypatch):
    (here / "lib").mkdir()
    monkeypatch.syspath_prepend(here / "lib")
    file = plugin("import elsewhere\n" + ONE_FEATURE.format("elsewhere.AT"))
    for text, name in (("AT = 0", "p"), ("AT = 1  # edited", "q")):
        (here / "lib/elsewhere.py").write_text(text)
        assert chosen(run(spec, methods=["mine"], plugins=[file])) == {f'["{name}"]'}


@pytest.mark.parametrize(
    "way",
    [
        "import sys; sys.path.insert(0, os.path.abspath('lib')); import far",
        "import importlib; far = importlib.import_module(\n    'near'\n)",
    ],
)
def test_a_module_imported_in_a_roundabout_way_counts(way, spec, plugin, here, monkeypatch):
    file = here / plugin(ONE_FEATURE.format("far.AT"))
    file.write_text(f"import os\n{way}\n{file.read_text()}")
    (here / "lib").mkdir()
    usual = [*sys.path]
    for at, name, reused in ((0, "p", 0), (0, "p", 6), (1, "q", 3)):
        monkeypatch.setattr(sys, "path", [*usual])  # as in a new process
        (here / ("lib/far.py" if "lib'" in way else "near.py")).write_text(f"AT = {at}")
        results = run(spec, methods=["mine"], plugins=[file.name])
        assert (chosen(results), results.reused) == ({f'["{name}"]'}, reused)


def test_an_installed_plugin_edited_after_import_is_not_taken_for_the_new_one(
    spec, plugin, here, monkeypatch
):
    plugin(ONE_FEATURE.format(0), file="target/installed.py")
    (here / "target/installed-1.dist-info").mkdir()
    (here / "target/installed-1.dist-info/RECORD").write_text("installed.py,,")
    (here / "target/installed-1.dist-info/METADATA").write_text("Name: installed\nVersion: 1")
    monkeypatch.syspath_prepend(here / "target")
    importlib.import_module("installed")
    spec |= {"methods": ["mine"], "plugins": ["installed"]}
    plugin(ONE_FEATURE.format("0 + 1"), file="target/installed.py")
    assert chosen(run(spec)) == {'["p"]'}
    del sys.modules["installed"]  # as in a new process
    assert chosen(run(spec)) == {'["q"]'}


def test_a_plugin_that_builds_another_by_name_follows_its_edits(spec, plugin):
    plugin("import evofs\nsearch.run(evofs.build('other', Optimizer))")
    spec |= {"methods": ["mine"], "plugins": ["mine.py", "other.py"]}
    for at, name in enumerate("pq"):
        plugin(ONE_FEATURE.format(at), name="other")
        assert chosen(run(spec)) == {f'["{name}"]'}


def test_a_class_left_from_an_earlier_load_is_not_taken_for_the_new_one(
    spec, plugin, here, monkeypatch
):
    monkeypatch.syspath_prepend(here)
    spec |= {"methods": ["mine"], "plugins": [plugin(ONE_FEATURE.format(0))]}
    run(spec)
    old = importlib.import_module("mine").Mine
    plugin(ONE_FEATURE.format(1))
    assert chosen(run(spec, methods=[old])) == {'["p"]'}
    assert chosen(run(spec)) == {'["q"]'}


def test_a_plugin_may_have_the_name_of_a_standard_module(spec, plugin):
    file = plugin("import random\nrandom.Random\n" + ONE_FEATURE.format(0), file="random.py")
    assert chosen(run(spec, methods=["mine"], plugins=[file])) == {'["p"]'}
    assert hasattr(sys.modules["random"], "Random")


CELL = """
import numpy as np, evofs
def pick():
    return int({function}(AT))
class Mine(evofs.Optimizer):
    name = "mine"
    size: int = 1
    def run(self, search):
        search.evaluate(np.eye(8, dtype=bool)[[pick()]])
"""


def test_a_notebook_class_counts_by_its_code_and_its_globals(spec):
    notebook = {"__name__": "__main__"}
    for function, at, name, reused in [
        ("np.floor", 0.5, "p", 0),
        ("np.floor", 0.5, "p", 6),
        ("np.ceil", 0.5, "q", 3),
        ("np.ceil", 2.5, "r", 3),
    ]:
        notebook["evaluate"] = reused  # named only as an attribute, so it does not count
        exec(f"AT = {at}" + CELL.format(function=function), notebook)
        for method in (notebook["Mine"], notebook["Mine"](size=1)):
            results = run(spec, methods=[method])
            assert (chosen(results), results.reused) == ({f'["{name}"]'}, reused)
            reused = 6


@pytest.mark.parametrize(
    ("cell", "function"),
    [
        ("def it(): pass\nit.at = #", "lambda _: it.at"),
        ("it = {'at': #}.values()", "lambda _: max(it)"),
        ("import pydantic\nclass It(pydantic.BaseModel): at: int = #", "lambda _: It().at"),
        (
            "import functools\nit = functools.update_wrapper(functools.partial(max, #), max)",
            "lambda _: it(0)",
        ),
        ("import functools\n@functools.cache\ndef it(): pass\nit.at = #", "lambda _: it.at"),
        ("import threading\nit = threading.Lock()\nat = #", "lambda _: it and at"),
        ("class It: __wrapped__ = len\nit = It()\nit.at = #", "lambda _: it.at"),
    ],
)
def test_a_notebook_class_follows_a_value_wherever_it_is_kept(cell, function, spec):
    for at, name, reused in (("0", "p", 0), ("0", "p", 6), ("1", "q", 3)):
        notebook = {"__name__": "__main__", "AT": 0}
        exec(cell.replace("#", at) + CELL.format(function=f"({function})"), notebook)
        results = run(spec, methods=[notebook["Mine"]])
        assert (chosen(results), results.reused) == ({f'["{name}"]'}, reused)


def test_the_module_beside_a_plugin_wins_over_one_in_the_working_folder(
    spec, plugin, here, monkeypatch
):
    monkeypatch.syspath_prepend(here)
    file = plugin("import helper\n" + ONE_FEATURE.format("helper.AT"), file="code/mine.py")
    (here / "helper.py").write_text("AT = 0")
    (here / "code/helper.py").write_text("AT = 1")
    assert chosen(run(spec, methods=["mine"], plugins=[file])) == {'["q"]'}


def test_a_file_beside_a_plugin_hides_no_library(spec, plugin, here, monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    file = plugin("from colorsys import ONE_THIRD\n" + ONE_FEATURE.format(0), file="code/mine.py")
    (here / "code/colorsys.py").write_text("raise SystemExit")
    assert chosen(run(spec, methods=["mine"], plugins=[file])) == {'["p"]'}


def test_a_symlinked_subfolder_counts(spec, plugin, here):
    for folder in ("helpers", "store"):
        (here / folder).mkdir()
    (here / "helpers/linked").symlink_to(here / "store")
    file = plugin("from helpers.linked.far import AT\n" + ONE_FEATURE.format("AT"))
    for at, name, reused in ((0, "p", 0), (0, "p", 6), (1, "q", 3)):
        (here / "store/far.py").write_text(f"AT = {at}")
        results = run(spec, methods=["mine"], plugins=[file])
        assert (chosen(results), results.reused) == ({f'["{name}"]'}, reused)


BY_PATH = {
    "importlib": "import importlib.util as util; found = util.spec_from_file_location('h', PATH); "
    "h = util.module_from_spec(found); found.loader.exec_module(h); AT = h.AT",
    "runpy": "import runpy; AT = runpy.run_path(PATH)['AT']",
    "exec": "scope = {}; exec(open(PATH).read(), scope); AT = scope['AT']",
    "a computed name": "import importlib; AT = importlib.import_module('lib.' + 'far'.lower()).AT",
}


@pytest.mark.parametrize("when", ["on import", "in a run"])
@pytest.mark.parametrize("way", BY_PATH)
def test_a_helper_that_no_import_names_counts(way, when, spec, plugin, here, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    loading, using = BY_PATH[way].replace("PATH", "'lib/far.py'"), ONE_FEATURE.format("AT")
    file = here / plugin(f"{loading}\n{using}" if when == "in a run" else using)
    if when == "on import":
        file.write_text(f"{loading}\n{file.read_text()}")
    (here / "lib").mkdir()
    for at, name, reused in ((0, "p", 0), (0, "p", 6), (1, "q", 3), (0, "p", 6)):
        (here / "lib/far.py").write_text(f"AT = {at}")
        os.utime(here / "lib/far.py", (0, 0))  # a .pyc file would pass for current
        results = run(spec, methods=["mine"], plugins=[file.name])
        assert (chosen(results), results.reused) == ({f'["{name}"]'}, reused)
    assert chosen(evofs.load("results", version=-2)) == {'["q"]'}


def test_a_helper_that_only_a_worker_loads_counts_even_after_a_move(spec, plugin, here):
    file = plugin(BY_PATH["runpy"].replace("PATH", "'far.py'") + "\n" + ONE_FEATURE.format("AT"))
    (here / "far.py").write_text("AT = 0")
    spec |= {"methods": ["mine"], "plugins": [file]}
    evofs.run(spec, output="results", report=False)
    (moved := here / "moved").mkdir()
    for name in ("far.py", "mine.py", "table.csv", "results"):
        (here / name).rename(moved / name)
    os.chdir(moved)
    assert run(spec).reused == 6
    (moved / "far.py").write_text("AT = 1")
    assert chosen(run(spec)) == {'["q"]'}


SPLITTER = """
from sklearn.model_selection import KFold
class Mine:
    def split(self, X, y, groups):
        return KFold({}).split(X)
    def get_n_splits(self, *_):
        return 2
"""


@pytest.mark.parametrize("imported", [False, True])
def test_a_splitter_named_by_its_path_counts(imported, spec, here, monkeypatch):
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # or `reload` could miss a quick edit
    evaluator = {"name": "sklearn", "validation": {"splitter": "my_folds.Mine"}}
    spec |= {"methods": ["all"], "evaluator": evaluator, "runs": 1}
    found = []
    for folds in (2, 2, 3):
        (here / "my_folds.py").write_text(SPLITTER.format(folds))
        if imported:
            importlib.reload(importlib.import_module("my_folds"))
        results = run(spec)
        found.append((results.reused, results.runs.loss[0]))
    assert [reused for reused, _ in found] == [0, 1, 0] and found[2][1] != found[0][1]


def test_a_notebook_class_counts_though_main_lies_among_libraries(spec, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "__file__", pytest.__file__, raising=False)
    for at, name in enumerate("pq"):
        notebook = {"__name__": "__main__", "AT": at}
        exec(CELL.format(function="int"), notebook)
        assert chosen(run(spec, methods=[notebook["Mine"]])) == {f'["{name}"]'}


def test_what_cannot_be_digested_is_never_reused(spec):
    notebook = {"__name__": "__main__", "AT": 0, "it": (at for at in [0] * 99)}
    exec(CELL.format(function="(lambda _: next(it))"), notebook)
    assert [run(spec, methods=[notebook["Mine"]]).reused for _ in range(2)] == [0, 3]


def test_another_process_reuses_every_kind_of_method(spec, plugin, here):
    methods = [
        *evofs.registry().classes(evofs.Optimizer).keys() - {"relay", "all", "exhaustive"},
        "mine",
    ]
    spec |= {"methods": sorted(methods), "plugins": [plugin()], "runs": 1, "models": ["auto"]}
    script = CELL.format(function="max") + (
        f"AT, spec = {{0, 1}}, {spec}\n"
        "spec['methods'] += [Mine, {'name': 'bda', 'label': 'b', 'evaluator': 'logistic'}]\n"
        "Mine.name = 'cell'\n"
        "results = evofs.run(spec, jobs=1, output='results', report=False)\n"
        "print(len(results.runs) - results.reused)"
    )
    (here / "script.py").write_text(script)
    for seed in "12":
        seeded = os.environ | {"PYTHONHASHSEED": seed}
        computed = subprocess.check_output([sys.executable, "script.py"], env=seeded)
    assert int(computed) == 0


@pytest.mark.parametrize("jobs", [1, None])
def test_the_callers_modules_are_used_as_they_are_and_left_alone(
    jobs, spec, plugin, here, monkeypatch
):
    monkeypatch.syspath_prepend(here)
    (here / "settings.py").write_text("AT = 0\nclass Note: pass")
    file = plugin("import settings\n" + ONE_FEATURE.format("settings.AT"))
    settings, mine = map(importlib.import_module, ("settings", "mine"))
    held, path = [settings.Note(), mine.Mine()], list(sys.path)
    spec |= {"methods": ["mine"], "plugins": [file]}
    for settings.AT, name, reused in ((1, "q", 0), (1, "q", 6), (3, "r", 3))[: 3 if jobs else 1]:
        results = evofs.run(spec, jobs, output="results", report=False)
        assert (chosen(results), results.reused) == ({f'["{name}"]'}, reused)
    assert (sys.modules["settings"], sys.modules["mine"], sys.path) == (settings, mine, path)
    assert list(map(type, pickle.loads(pickle.dumps(held)))) == [settings.Note, mine.Mine]


def test_a_study_leaves_none_of_its_own_modules_behind(spec, plugin):
    before = list(sys.meta_path)
    run(spec, methods=["mine"], plugins=[plugin()])
    assert "mine" not in sys.modules and sys.meta_path == before


@pytest.mark.parametrize("seen_before", [False, True])
def test_a_file_edited_since_the_caller_imported_it_is_read_afresh(
    seen_before, spec, plugin, here, monkeypatch
):
    monkeypatch.syspath_prepend(here)
    helper = "AT = {}\ndef at(): return AT" if seen_before else "def at(): return {}"
    (here / "helper.py").write_text(helper.format(0))
    file = here / plugin(ONE_FEATURE.format("pick()"))
    file.write_text(f"from helper import at as pick\n{file.read_text()}")
    mine, spec = (
        importlib.import_module("mine"),
        spec | {"methods": ["mine"], "plugins": ["mine.py"]},
    )
    if seen_before:
        assert chosen(run(spec)) == {'["p"]'}
    (here / "helper.py").write_text(helper.format(1))
    assert chosen(run(spec)) == {'["q"]'}
    assert sys.modules["mine"] is mine and mine.pick() == 0


def with_imports(plugin, here, imports, expression):
    file = here / plugin(ONE_FEATURE.format(expression))
    file.write_text(f"{imports}\n{file.read_text()}")
    return {"methods": ["mine"], "plugins": [file.name]}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_plugin_that_changes_a_callers_module_does_so_once(jobs, spec, plugin, here, monkeypatch):
    monkeypatch.syspath_prepend(here)
    (here / "rules.py").write_text("ALL = []")
    spec |= with_imports(plugin, here, "import rules\nrules.ALL.append(1)", "sum(rules.ALL)")
    rules = importlib.import_module("rules")
    for reused in (0, 6):
        results = evofs.run(spec, jobs, output="results", report=False)
        assert (chosen(results), results.reused, rules.ALL) == ({'["q"]'}, reused, [1])


def test_a_callers_package_reaches_workers_though_its_modules_hold_each_other_and_a_lock(
    spec, plugin, here, monkeypatch
):
    monkeypatch.syspath_prepend(here)
    (here / "kit").mkdir()
    (here / "kit/__init__.py").write_text("import threading\nLOCK = threading.Lock()")
    (here / "kit/values.py").write_text("AT = 0")
    (here / "kit/rules.py").write_text("import kit.values\ndef at(): return kit.values.AT")
    spec |= with_imports(plugin, here, "from kit.rules import at as pick", "pick()")
    importlib.import_module("kit.rules").kit.values.AT = 1
    assert chosen(evofs.run(spec, 2, output=False)) == {'["q"]'}


def test_a_part_of_a_callers_package_that_only_runs_import_is_read_afresh(
    spec, plugin, here, monkeypatch
):
    monkeypatch.syspath_prepend(here)
    plugin("from .late import AT\n" + ONE_FEATURE.format("AT"), file="kit/mine.py")
    (here / "kit/__init__.py").touch()
    method = importlib.import_module("kit.mine").Mine
    for at, name, reused in ((0, "p", 0), (0, "p", 6), (1, "q", 3)):
        (here / "kit/late.py").write_text(f"AT = {at}")
        results = run(spec, methods=[method])
        assert (chosen(results), results.reused) == ({f'["{name}"]'}, reused)


def test_an_edit_to_a_wrapped_function_is_seen(spec, plugin, here, monkeypatch):
    monkeypatch.syspath_prepend(here)
    text = "import functools\n@functools.cache\ndef pick(): return {}"
    with_imports(plugin, here, text.format(0), "pick()")
    importlib.import_module("mine")
    assert chosen(run(spec | with_imports(plugin, here, text.format(1), "pick()"))) == {'["q"]'}


def test_a_callers_module_that_a_plain_word_names_counts(spec, here, monkeypatch):
    monkeypatch.syspath_prepend(here)
    (here / "rules.py").write_text("AT = 0")
    rules, notebook = importlib.import_module("rules"), {"__name__": "__main__", "AT": "rules"}
    function = "(lambda name: importlib.import_module(name).AT)"
    exec("import importlib" + CELL.format(function=function), notebook)
    for rules.AT, name in enumerate("pq"):
        assert chosen(run(spec, methods=[notebook["Mine"]])) == {f'["{name}"]'}


def test_a_file_that_is_only_quoted_does_not_count(spec, plugin, here):
    file = plugin("import linecache\nlinecache.updatecache('my-run.py')\n" + ONE_FEATURE.format(0))
    for text, reused in (("runs = 1", 0), ("runs = 2", 6)):
        (here / "my-run.py").write_text(text)
        assert run(spec, methods=["mine"], plugins=[file]).reused == reused
