import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import evofs
import evofs.report

KINDS = ["optimizer", "transfer", "schedule", "local-search", "evaluator"]
KINDS += ["ranking", "start", "objective", "measure"]


def python(*words, **environment):
    done = subprocess.run(
        [sys.executable, "-m", *words], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_plugin_passes_and_races(command, kind):
    status, out, _ = command("new", "my-idea", "--kind", kind)
    assert status == 0
    assert out.endswith("evofs check my_idea.py\n  evofs my_idea.json\n")
    status, out, _ = command("check", "my_idea.py")
    assert status == 0, out
    assert ("Beats random search" in out) == (kind in KINDS[:4])
    assert "Drifts" not in out

    spec = json.loads(Path("my_idea.json").read_text()) | {"runs": 1}
    spec["budget"] = {"evaluations": 50}
    datasets, spec["datasets"] = spec["datasets"], spec["datasets"][:3]
    results = evofs.run(spec, jobs=1, progress=False)
    assert results.failures.empty
    assert len(datasets) >= evofs.report.conclusion(results).sets_needed > 0
    runs = results.runs
    own = runs.dropna(subset="test_my-idea") if kind == "measure" else runs
    assert own[own.method.str.contains("my-idea") | (kind == "measure")].dataset.nunique() == 3


def test_what_new_writes_is_tidy(command):
    pytest.importorskip("ruff")
    for kind in KINDS:
        assert command("new", f"my-{kind}", "--kind", kind, "--package")[0] == 0
    python("ruff", "check", "--isolated", "--select", "B,E,F,I,NPY,RUF,UP,W", ".")
    python("ruff", "format", "--isolated", "--check", ".")


def test_a_new_package_builds_and_passes_its_own_test(command):
    pytest.importorskip("setuptools")
    assert command("new", "my-idea", "--package")[0] == 0
    # The metadata that installing would write, with no download.
    build = [sys.executable, "-c", "import setuptools; setuptools.setup()", "egg_info"]
    subprocess.run(build, cwd="my-idea", check=True, capture_output=True)
    assert "1 passed" in python("pytest", "my-idea", PYTHONPATH=str(Path("my-idea").absolute()))


@pytest.mark.parametrize("name", ["Optimizer", "none", "X", "field", "PSO_2", "mine.py"])
def test_awkward_names_work(command, name):
    assert command("new", name)[0] == 0
    (file,) = Path().glob("*.py")
    assert command("show", name.removesuffix(".py"), "--plugins", file.name)[0] == 0


@pytest.mark.parametrize(
    "name", ["bmfo", "s2", "json", "numpy", "class", "2fast", "my opt", "../up", "é", "", "a" * 41]
)
def test_new_refuses_a_name_and_writes_nothing(command, name):
    status, _, errors = command("new", name)
    assert (status, list(Path().iterdir())) == (2, [])
    assert repr(name) in errors


def test_new_never_overwrites(command):
    Path("my_idea.json").write_text("mine")
    status, _, errors = command("new", "my-idea")
    assert status == 2
    assert "my_idea.json exists" in errors
    assert [file.read_text() for file in Path().iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("search.rng.random(copied.shape)", "np.random.random(copied.shape)", 1, "py, line 23"),
        ("import numpy as np", "import numpy as", 2, "SyntaxError"),
        ("import numpy as np", "import time; time.sleep(600)", 2, "stopped at line 3"),
        ("@hookimpl", "", 2, "needs the decorator"),
        ("[MyIdea]", "[]", 2, "no plugin is offered"),
        ('name = "my-idea"', 'name = "bmfo"', 2, "duplicate"),
        ("default=10, ", "", 2, "'size' is required"),
    ],
)
def test_check_exits_1_for_a_breach_and_2_for_a_bad_file(command, old, new, status, words):
    command("new", "my-idea")
    file = Path("my_idea.py")
    file.write_text(file.read_text().replace(old, new))
    got, out, errors = command("check", "my_idea.py", "--timeout", "2" if "sleep" in new else "300")
    assert got == status
    assert words in (out if status == 1 else errors)
    assert "Traceback" not in out + errors


def test_check_takes_names_parameters_and_modules(command):
    command("new", "my-idea")
    status, out, _ = command("check", "my_idea.py", '{"name": "my-idea", "pull": 0}', "linear")
    assert status == 0
    assert out.endswith("2 passed, 0 failed.\n")
    assert command("check", "evofs_plugins.objectives")[1].endswith("3 passed, 0 failed.\n")
    assert command("check", "my_ide.py")[0] == 2
    assert "Did you mean 'bmfo'?" in command("check", "bmfoo")[2]


def test_check_goes_on_past_a_bad_file_and_asks_a_plugin_of_each(command):
    command("new", "my-idea", "--kind", "schedule")
    text = Path("my_idea.py").read_text()
    Path("my_idea.py").write_text(f"{text}\nimport helper")
    files = {"broken.py": "def", "hookless.py": text.partition("@hookimpl")[0], "helper.py": ""}
    for name, content in files.items():
        Path(name).write_text(content)
    status, out, errors = command("check", *files, "my_idea.py")
    assert status == 2 and out.endswith("1 passed, 0 failed, 2 could not be checked.\n")
    assert "broken.py: SyntaxError" in errors
    assert "hookless.py: no plugin is offered" in errors and "def evofs_schedules" in errors

    Path("twin.py").write_text(text)
    status, out, errors = command("check", "my_idea.py", "twin.py")
    assert status == 0 and out.endswith("2 passed, 0 failed.\n") and "duplicate" in errors
