"""Show a plugin's equations, source and parameters, and draw a transfer or a schedule."""

import argparse
import textwrap
from collections.abc import Callable, Iterable
from typing import Any

from evofs.cli import curves, reference, terminal
from evofs.core.components import Component
from evofs.core.errors import InputError
from evofs.core.kinds import Optimizer, Schedule, Transfer
from evofs.report.prose.formulas import plain_math


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="""a name, or JSON such as '{"name": "u", "power": 3}'""")
    add("--save", metavar="FIGURE", help="also save the curve, as .png, .pdf or .svg")
    add("--latex", action="store_true", help="print the formulas in LaTeX, to copy into a paper")
    reference.add_plugins_option(parser)


def execute(arguments: argparse.Namespace) -> int:
    charts, entries, has_symbols = [], [], False
    written = str if arguments.latex else plain_math
    with reference.with_plugins(arguments.plugins) as found:
        for cls, parameters in reference.named(arguments.name, found):
            component = reference.example(cls, parameters)
            formulas = reference.applied(component, found.classes(Optimizer).values())
            has_symbols |= bool(cls.equations or formulas)
            entries.append(_entry(cls, parameters, formulas, written))
            if isinstance(component, Transfer | Schedule):
                charts.append(_chart(component))
                entries.append(curves.as_text(charts[-1]))
    if has_symbols:
        symbols = (f"{symbol:8}{meaning}" for symbol, meaning in reference.SYMBOLS.items())
        entries.append(_section("Symbols, unless the entry says otherwise", symbols))
    if arguments.save and not charts:
        raise InputError(f"{arguments.name} has no curve to save; transfers and schedules do.")
    terminal.say("\n\n".join(entries))
    if arguments.save:
        curves.save_figure(charts, arguments.save)
        terminal.say(f"\nSaved {arguments.save}")
    return 0


def _entry(
    cls: type[Component],
    given: dict[str, Any],
    formulas: dict[str, str],
    written: Callable[[str], str],
) -> str:
    lines = []
    for name, default, values, meaning in reference.parameter_rows(cls, **given):
        setting = f"{name} (required)" if default == "required" else f"{name} = {default}"
        lines.append(f"{setting.removesuffix(' = '):28}  {values}")
        if meaning:
            lines.append(f"    {meaning}")
    stated = []
    for label, formula in formulas.items():
        stated += [f"{label}:", f"    {written(formula)}"]
    parts = [
        f"{cls.name}: {cls.kind}, in {cls.__module__}",
        reference.description(cls),
        _section("Equations", map(written, cls.equations)),
        _section("Applied with these settings", stated),
        cls.citation and textwrap.fill(f"Citation: {cls.citation}", 100),
        cls.departures and textwrap.fill(f"Departures: {cls.departures}", 100),
        _section("Parameters", lines) or "No parameters.",
    ]
    return "\n\n".join(filter(None, parts))


def _section(heading: str, lines: Iterable[str]) -> str:
    body = "".join(f"\n  {line}" for line in lines)
    return body and f"{heading}:{body}"


def _chart(component: Transfer | Schedule) -> curves.Chart:
    try:
        return curves.chart(component)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"cannot draw {component.name} ({cause}). Try `evofs check`.") from None
