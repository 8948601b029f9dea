"""Replay one run of a method as a page that plays in a browser. Two methods go side by side."""

import argparse
import traceback
from pathlib import Path
from typing import Any

from evofs.cli import reference, terminal
from evofs.cli.json_options import name_or_object, parsed
from evofs.core.errors import InputError
from evofs.core.kinds import LocalSearch, Optimizer
from evofs.report.prose.text import counted, file_names, printable

_LIMITS = ("evaluations", "iterations", "seconds")
_COMPONENTS = ("evaluator", "objective")
_PLAIN = ("run", "seed", "alpha", "min_features", "max_features", "scale", "measure", "plugins")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("methods", metavar="METHOD", nargs="+", help="a name, a .py file, or JSON as in a spec")
    add("--dataset", metavar="NAME", default="wine", help="a name, a file or JSON (default: wine)")
    add("-o", "--output", metavar="FILE.html", help="the page (default: METHOD-on-NAME.html)")
    reference.add_plugins_option(parser)
    add = parser.add_argument_group("the run, as in a spec").add_argument
    add("--seed", metavar="N", type=int, help="fixes the split and the search (default: 0)")
    add("--run", metavar="N", type=int, help="which of a study's runs it is (default: 0)")
    add("--evaluations", metavar="N", type=int, help="subsets that it may try (default: 1000)")
    add("--iterations", metavar="N", type=int, help="passes of its main loop")
    add("--seconds", metavar="S", type=float, help="time that it may search for")
    add("--evaluator", metavar="NAME", help="what scores a subset (default: knn), or JSON")
    add("--objective", metavar="NAME", help="what turns a loss into a fitness, or JSON")
    add("--alpha", metavar="A", type=float, help="the weight of the loss (default: 0.99)")
    add("--min-features", metavar="N", type=int, help="keep at least so many features")
    add("--max-features", metavar="N", type=int, help="keep at most so many")
    add("--scale", metavar="NAME", help="how features are scaled (default: minmax)")
    add("--test", metavar="SHARE", help="the share of rows held out (default: 0.34), or JSON")
    add("--measure", metavar="NAME", help="the held-out measure (default: accuracy or r2)")


def execute(arguments: argparse.Namespace) -> int:
    from evofs.replay.watching import watch
    from evofs.study.execution.tasks import failure
    from evofs.usercode.installed import is_own_file

    files = [text for text in arguments.methods if text.endswith(".py")]
    arguments.plugins += [file for file in files if file not in arguments.plugins]
    methods = [method for text in arguments.methods for method in _methods(text)]
    dataset = name_or_object("--dataset", arguments.dataset)
    try:
        replay = watch(methods, dataset, **_settings(arguments))
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if is_own_file(frame.filename)]
        place = "".join(traceback.format_list(own or frames))
        terminal.error(f"the run failed:\n{place}{failure(error)['error']}")
        return 1
    path = Path(arguments.output or _unnamed_output(replay.title))
    path = replay.save(path if path.suffix or path.is_dir() else f"{path}.html")
    for label, outcome in replay.outcomes.items():
        kept = f"{outcome.mask.sum():,} of {counted(len(outcome.mask), 'feature')}"
        spent = counted(outcome.evaluations, "evaluation")
        terminal.say(f"{printable(label)}: {kept}, fitness {outcome.fitness:.4f}, {spent}")
    terminal.say(f"Open {printable(path)} in a browser.")
    return 0


def _methods(text: str) -> list[Any]:
    """A Python file stands for the optimizers and local searches that it offers."""
    from evofs.data.sets.catalogue import catalogue

    if text in catalogue():
        raise InputError(f"{text!r} is a data set. Write --dataset {text}.")
    if not text.endswith(".py"):
        return [name_or_object("METHOD", text)]
    with reference.with_plugins([text]) as found:
        return [cls.name for cls in found.added if issubclass(cls, Optimizer | LocalSearch)]


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {key: value for key, value in vars(arguments).items() if value is not None}
    settings = {key: given[key] for key in _PLAIN if key in given}
    settings |= {key: name_or_object(f"--{key}", given[key]) for key in _COMPONENTS if key in given}
    if "test" in given:
        settings["test"] = "loo" if given["test"] == "loo" else parsed("--test", given["test"])
    return settings | {"budget": {key: given[key] for key in _LIMITS if key in given}}


def _unnamed_output(title: str) -> Path:
    """A file that the user has not named is replaced only if it is a replay."""
    from evofs.replay.page import is_replay

    path = Path(f"{file_names([title])[0]}.html")
    if (path.exists() or path.is_symlink()) and not is_replay(path):
        raise InputError(
            f"{path} is not a replay, and is left as it is. Name a file with --output."
        )
    return path
