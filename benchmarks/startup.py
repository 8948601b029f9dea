"""Whole processes, against the time that importing scikit-learn takes."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from sklearn.datasets import load_breast_cancer

from benchmarks.measure import header, least_in_turn, row, seconds

_QUICKSTART = Path(__file__).parents[1] / "examples" / "quickstart.json"
_FIT = (
    "import evofs, sklearn.datasets as sets; "
    "evofs.FeatureSelector().fit(*sets.load_wine(return_X_y=True, as_frame=True))"
)


def process(arguments: str, folder: str, status: int = 0) -> float:
    """`{new}` in `arguments` stands for a folder that does not exist yet."""

    def once() -> None:
        new = Path(tempfile.mkdtemp(dir=folder)) / "results"
        words = [word.format(new=new, folder=folder) for word in arguments.split("|")]
        settings = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/compiled"}
        done = subprocess.run([sys.executable, *words], capture_output=True, env=settings)
        assert done.returncode == status, done.stderr

    return seconds(once, 1)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bad.json").write_text(json.dumps({"datasets": ["wine"], "methods": ["bmf"]}))
        small = {"datasets": ["wine"], "methods": ["bmfo", "bda", "bda-sa"], "runs": 10}
        Path(folder, "small.json").write_text(json.dumps(small))
        study = f"-m|evofs|{_QUICKSTART}|--output|{{new}}"
        small_study = "-m|evofs|{folder}/small.json|--output|{new}|--no-report"
        commands = [
            ("quickstart with its report", study, 0),
            ("quickstart, `--no-report`", f"{study}|--no-report", 0),
            ("3 methods x 10 runs on wine, `--no-report`", small_study, 0),
            ("`evofs watch bmfo`, on wine", "-m|evofs|watch|bmfo|--output|{new}.html", 0),
            ("`import sklearn.neighbors`", "-c|import sklearn.neighbors", 0),
            ("`evofs --help`", "-m|evofs|--help", 0),
            ("`evofs list`", "-m|evofs|list", 0),
            ("a spec error", "-m|evofs|{folder}/bad.json", 2),
            ("`import sklearn`", "-c|import sklearn", 0),
        ]
        header("Whole processes", "command", "seconds")
        timers = {name: partial(process, words, folder, status) for name, words, status in commands}
        for name, taken in least_in_turn(timers, 5).items():
            row(name, taken)

        load_breast_cancer(as_frame=True).frame.to_csv(f"{folder}/cancer.csv", index=False)
        firsts = {
            "quickstart with its report": study,
            "`FeatureSelector.fit` on wine": f"-c|{_FIT}",
            "`evofs select` on breast_cancer": "-m|evofs|select|{folder}/cancer.csv|--output|{new}",
        }
        header("With nothing compiled yet", "command", "first run", "second run", "ratio")
        for name, words in firsts.items():
            shutil.rmtree(f"{folder}/compiled")
            first, second = process(words, folder), process(words, folder)
            row(name, first, second, first / second)


if __name__ == "__main__":
    main()
