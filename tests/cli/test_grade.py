import csv
from pathlib import Path

import pytest

import evofs
from evofs.testing.grading.course import Prepared, Score, prepare
from evofs.testing.grading.grades import tabulate
from evofs.testing.grading.handins import find_handins
from evofs.testing.grading.marking import Grade, TimeLimits, mark

SPEC = {"datasets": ["table.csv"], "runs": 2, "budget": {"evaluations": 30}}
BODY = """
import helpers
masks = search.initial_masks(5)
for _ in search.iterations():
    masks = search.evaluate(masks).best.mask ^ (search.rng.random(masks.shape) < helpers.RATE)
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_each_file_gets_what_a_study_of_it_alone_would(command, plugin, saved):
    spoiler = "import evofs; evofs.Search.evaluate = None; print('noise'); input()"
    write({"in/=ana/helpers.py": "RATE = 0.1", "in/zoë b/helpers.py": "RATE = 0.4"})
    write({"in/0.py": spoiler, "in/1.py": "import os; os._exit(0)", "in/work.ipynb": "{}"})
    students = [plugin(BODY, file=file) for file in ("in/=ana/mine.py", "in/zoë b/random.py")]
    status, out, _ = command("grade", "in", "--spec", saved(SPEC), "--output", "out", "-j", "2")
    with Path("out/grades.csv").open(encoding="utf-8") as file:
        rows = {row["file"]: row for row in csv.DictReader(file)}
    assert list(rows["0.py"])[:6] == ["file", "name", "status", "problem", "fitness", "rank"]
    assert {file: row["status"] for file, row in rows.items()} == {
        "0.py": "failed",
        "1.py": "failed",
        "'=ana/helpers.py": "skipped",
        "'=ana/mine.py": "passed",
        "work.ipynb": "skipped",
        "zoë b/helpers.py": "skipped",
        "zoë b/random.py": "passed",
    }
    assert "input()" in rows["0.py"]["problem"] and "crashed" in rows["1.py"]["problem"]
    assert status == 1 and "(rival)" in out
    marked = [float(row["fitness"]) for row in rows.values() if row["status"] == "passed"]
    for student, fitness in zip(students, marked, strict=True):
        spec = SPEC | {"plugins": [student], "methods": ["mine"]}
        runs = evofs.run(spec, jobs=1, progress=False).runs
        assert fitness == pytest.approx(runs[runs.method == "mine"].fitness.mean())
    assert marked[0] != marked[1]


def test_a_hang_in_the_race_alone_is_stopped(here, plugin, saved):
    write({"helpers.py": "RATE = 0.1"})
    file = plugin(f"while search.n_features == 8: pass{BODY}")
    grade = mark(here, Path(file), prepare(saved(SPEC)).payload, TimeLimits(300, 0.5, 300))
    assert (grade.name, grade.status, grade.scores) == ("mine", "failed", [])
    assert "was stopped. This was in the race." in grade.problem


def test_rivals_are_only_those_that_the_spec_lists(saved):
    assert list(prepare(saved(SPEC)).rivals) == ["random"]
    listing = SPEC | {"methods": ["bda", "random"], "defaults": {"budget": {"evaluations": 7}}}
    rivals = prepare(saved(listing)).rivals
    assert [score.evaluations for score in rivals["random"] + rivals["bda"]] == [7] * 4
    assert list(rivals) == ["random", "bda", "all"]


def test_which_files_are_marked(here):
    hookless = "import evofs, random"
    write({"in/a.py": "import b, c, lib.d", "in/b.py": "def evofs_optimizers(): ..."})
    write({"in/c.py": "", "in/lib/d.py": "", "in/random.py": hookless, "in/broken.py": "def"})
    write({"in/s/opt.py": hookless, "in/s/test_opt.py": "import opt", "in/notes.pdf": ""})
    write({f"in/{litter}/x.py": "" for litter in (".git", "__MACOSX", "env/lib")})
    write({"in/env/pyvenv.cfg": "", "in/._a.py": ""})
    found = find_handins("in")
    assert found.to_mark == [*map(Path, ["a.py", "b.py", "broken.py", "random.py", "s/opt.py"])]
    assert set(found.skipped) == {*map(Path, ["c.py", "lib/d.py", "s/test_opt.py"])}
    assert found.others == [Path("notes.pdf")]


def test_equal_files_share_a_rank_and_each_set_counts_once():
    def scores(*fitness):
        return [Score(name, it, 1, 1, 1, 1) for name, it in zip("aab", fitness, strict=True)]

    runs = {"w": (0.1, 0.2, 0.45), "x": (0.15, 0.15, 0.45), "y": (0, 0, 0.7), "z": (0.4, 0.4, 0)}
    grades = [Grade(file, status="passed", scores=scores(*own)) for file, own in runs.items()]
    prepared = Prepared(None, None, {"random": scores(0.2, 0.2, 0.5)})
    table = tabulate([Grade("v"), *grades], prepared).grades
    assert table["rank"].fillna(0).tolist() == [0, 2, 2, 4, 1]
    assert table.fitness[1:].tolist() == [0.3, 0.3, 0.35, 0.2]
    assert table.wins[1:].tolist() == [0.75, 1, 0.5, 0.5]
    assert tabulate([Grade("v")], prepared).grades["rank"].isna().all()


def test_a_file_that_stops_early_gets_a_note():
    def spending(evaluations):
        return [Score("a", 0.1, 1, 1, 1, 1)._replace(evaluations=evaluations)]

    grades = [Grade(f"{it}.py", status="passed", scores=spending(it)) for it in (20, 490)]
    table = tabulate(grades, Prepared(None, None, {"random": spending(500)})).grades
    assert table.note.tolist() == ["It spent only 4% of the budget.", ""]


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        ({}, [], "not a folder"),
        ({"in/all.zip": ""}, [], "no Python file"),
        ({"in/a.py": "", "out/grades.csv": "mine"}, [], "will not be overwritten"),
        ({"in/a.py": ""}, ["--spec", "none.json"], "no such file"),
        ({"in/a.py": ""}, ["--time-limit", "0"], "above 0"),
    ],
)
def test_bad_input_writes_nothing(command, files, options, words):
    write(files)
    status, _, errors = command("grade", "in", "--output", "out", *options)
    assert status == 2 and words in errors
    assert {it.as_posix(): it.read_text() for it in Path().rglob("*") if it.is_file()} == files
