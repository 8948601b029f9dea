import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evofs.report.prose.formulas import plain_math
from evofs.report.prose.text import (
    abridged,
    file_names,
    latex,
    listed,
    number,
    printable,
    shorten,
)
from evofs.report.style import figure_texts, method_styles
from evofs.report.tables.latex import table_source
from evofs.report.tables.printed import Cell, Tabular


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a_b & 5%", r"a\_b \& 5\%"),
        (r"\x{y}", r"\textbackslash{}x\{y\}"),
        ("A→B", r"A$\rightarrow$B"),
        ("Demšar", r"Dem\v{s}ar"),
        ("a--b", "a-{}-b"),
        ("中", r"{\ifdefined\Umathchar 中\else [U+4E2D]\fi}"),
    ],
)
def test_latex(text, expected):
    assert latex(text) == expected


@given(st.text() | st.text("\\{}$&%#_^~a"))
def test_latex_leaves_nothing_active(text):
    bare = re.sub(r"\$(\\[A-Za-z]+|-)\$|\\.", "", latex(text))
    assert not set(bare) & set("$&%#_^~\n")
    assert bare.count("{") == bare.count("}")


@given(st.text(), st.integers(3, 30))
def test_shortened_text_is_printable_and_fits(text, most):
    short = shorten(text, most)
    assert short.isprintable()
    assert short == printable(text) or len(short) == most


def test_lists_read_as_sentences():
    assert [listed("abcde"[:n]) for n in (1, 3, 5)] == ["a", "a, b and c", "a, b and 3 others"]


def test_numbers_suit_their_scale():
    values = [54321.9, 0.0123456, 3e9, 0]
    assert [number(value, None) for value in values] == ["54322", "0.0123", "3.00e+09", "0"]
    assert number(-0.0001) == "0.000"


def test_labels_that_differ_only_in_the_middle_stay_distinct():
    assert len(set(figure_texts("a" * 40 + middle + "z" * 40 for middle in "xy"))) == 2


def test_long_labels_keep_the_factor_that_differs():
    stem = "moth (transfer.name=s2, schedule=linear, size={}, start=opposition, reading=working)"
    assert abridged([stem.format(10), stem.format(20), "all"], 30) == [
        *("moth … size=10", "moth … size=20", "all")
    ]
    first, second = abridged(["a" * 200 + middle + "z" * 200 for middle in "xy"], 30)
    assert ("x" in first, "y" in second) == (True, True)


@given(st.lists(st.text(), unique=True, max_size=5), st.integers(5, 40))
def test_labels_and_file_names_stay_distinct(labels, most):
    assert len(set(abridged(labels, most))) == len(set(file_names(labels))) == len(labels)
    assert all(re.fullmatch("[a-z0-9-]+", name) for name in file_names(labels))


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"P = \frac{1}{1 + e^{-z}}, \quad z = 10 x - 5", "P = 1 / (1 + e^(-z)), z = 10 x - 5"),
        (r"x \leftarrow \mathrm{clip}(x, 0, 1)", "x ← clip(x, 0, 1)"),
        (r"\left| \frac{v}{\sqrt{1 + v^2}} \right|", "| (v / √(1 + v^2)) |"),
        (r"\frac{2}{\pi} x + \ln \frac{a}{b c}", "(2 / π) x + ln (a / (b c))"),
        (r"\frac{\frac{a}{b}}{c} - x_{i}^{2}", "(a / b) / c - x_i^2"),
        (r"\arg\min_{d \notin S} \lVert w \rVert \ne 0", "arg min_(d ∉ S) ‖ w ‖ ≠ 0"),
        (r"\textstyle\sum_{j \ge k} \{ j \} \text{ if } \rho \le 1", "∑_(j ≥ k) { j } if ρ ≤ 1"),  # noqa: RUF001
        (r"\sin x + \sqrt{1", "sin x + √(1)"),
    ],
)
def test_formulas_read_as_text(tex, expected):
    assert plain_math(tex) == expected


def test_methods_differ_without_colour():
    styles = method_styles([f"m{n}" for n in range(7)]).values()
    assert len({style.line for style in styles}) == len({style.marker for style in styles}) == 7


def test_25_methods_have_25_colours_and_adding_one_changes_none():
    labels = [f"m{n}" for n in range(24)]
    styles = method_styles([*labels, "all"], ["all"])
    assert len({style.colour for style in styles.values()}) == 25
    assert method_styles([*labels[:3], "all"], ["all"]).items() <= styles.items()


def test_a_large_table_is_cut_into_floats_and_loses_no_cell():
    cells = [[Cell(f"{row}.{column:03}") for column in range(30)] for row in range(70)]
    source = table_source(Tabular("t", "T", "", ["set"] * 70, ["method"] * 30, cells))
    assert source.count(r"\begin{table*}") > 2
    assert source.count(r"\label") == 1
    assert sorted(re.findall(r"\d+\.\d{3}", source)) == sorted(c.text for r in cells for c in r)
