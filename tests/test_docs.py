"""The manual's snippets run, its specs are valid, and its guides show what they claim."""

import json
import re
import runpy
import sys
import types
from pathlib import Path

import matplotlib
import pytest

import evofs
import evofs.cli
import evofs.report
from evofs.study.spec.methods import expand_methods
from evofs.study.spec.schema import parse_spec
from evofs.usercode.loading import UserCode

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
README = ROOT / "README.md"
PAGES = [README, *sorted(DOCS.glob("*.md"))]
GUIDES = [DOCS / "guide-columns.md", DOCS / "guide-paper.md", DOCS / "primer.md"]
FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Work in an empty folder, and open no window."""
    matplotlib.use("Agg")
    import matplotlib.pyplot as plt

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVOFS_DATA", raising=False)
    monkeypatch.setattr(plt, "show", lambda: None)
    yield
    plt.close("all")


def blocks(page, language):
    """Each block, after enough blank lines to keep the page's line numbers."""
    text = page.read_text("utf-8")
    found = (block for block in FENCE.finditer(text) if block[1].strip() == language)
    return ["\n" * text.count("\n", 0, block.start(2)) + block[2] for block in found]


def check_spec(given):
    """Check all but the data files and plugins, which a page may leave to the reader."""
    spec = parse_spec(given)
    present = [entry for entry in spec.plugins if Path(entry).exists()]
    with UserCode.of_plugins(present).active():
        try:
            expand_methods(spec)
        except evofs.InputError as error:
            if present == spec.plugins or not re.search(r"unknown [a-z ]+ 'my", str(error)):
                raise


@pytest.mark.parametrize("page", sorted({*PAGES} - {README, *GUIDES}), ids=lambda page: page.name)
def test_a_pages_snippets_run(page, monkeypatch):
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)
    for code in blocks(page, "python"):
        exec(compile(code, str(page), "exec"), vars(script))
    for text in blocks(page, "json"):
        if '"datasets"' in text:
            check_spec(json.loads(text))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?![a-z]+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_reference_is_current_and_complete():
    script = runpy.run_path(str(DOCS / "make_api.py"))
    assert script["undocumented"]() == []
    is_current = script["page"]() == (DOCS / "api.md").read_text("utf-8")
    assert is_current, "Run `python docs/make_api.py`."


def follow(name):
    """A guide's variables, after its snippets and commands. A study is checked but not run."""

    def run(words):
        more = ["--dry-run"] * words[0].endswith(".json") + ["--jobs", "1"] * (words[0] == "select")
        return evofs.cli.main(words + more)

    script = runpy.run_path(str(DOCS / "make_figures.py"))
    return types.SimpleNamespace(**script["follow"](DOCS / name, run))


def test_the_guide_to_columns_finds_the_planted_ones():
    answer = follow("guide-columns.md").answer
    assert set(answer["selected"]) == {"temperature", "vibration", "supplier", "age"}
    assert (answer["verdict"], answer["conclusive"]) == ("no difference", False)


def test_the_guide_to_a_paper_shows_the_rule_that_evofs_new_writes():
    follow("guide-paper.md")
    (shown,) = blocks(DOCS / "guide-paper.md", "python notest")
    written = Path("my_idea.py").read_text("utf-8")
    assert [line for line in shown.strip().splitlines()[1:] if line not in written] == []
    guide, new = (json.loads(Path(name).read_bytes()) for name in ("study.json", "my_idea.json"))
    assert guide["datasets"] == new["datasets"]  # the guide's dry run has read them offline


def test_the_primer_shows_what_it_claims(capsys):
    follow("primer.md")
    printed = [float(word) for word in re.findall(r"[\d.]+", capsys.readouterr().out)]
    assert printed == pytest.approx([0.5, 0.95, 0.6, 0, 1, 0.5, 0.007, 0.9, 0.5], abs=0.05)


def test_the_quickstart_gives_the_figures_in_the_readme():
    results = evofs.run(ROOT / "examples" / "quickstart.json", 1, output=False, progress=False)
    found = evofs.report.conclusion(results)
    assert (found.method, found.is_best, found.against_baseline) == ("bmfo", True, "win")
    accuracy = results.runs.groupby("method").test_accuracy.mean()
    readme = README.read_text("utf-8")
    assert f"{accuracy['bmfo']:.0%}" in readme and f"{accuracy['all']:.0%}" in readme


def test_the_readmes_spec_races_its_plugin():
    for name, language in (("follow.py", "python"), ("race.json", "json")):
        (text,) = blocks(README, language)
        Path(name).write_text(text, "utf-8")
    spec = json.loads(Path("race.json").read_bytes()) | {"runs": 2}
    runs = evofs.run(spec, 1, output=False, progress=False).runs
    kept = runs[runs.dataset == "generated/xor"].groupby("method").n_selected.mean()
    assert kept.to_dict() == {"follow": 2, "bmfo": 2, "BDA then SA": 2, "all": 20}
