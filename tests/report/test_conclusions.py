"""The verdicts of a study, on made-up scores."""

import numpy as np
import pytest
from scipy import stats

from evofs.report import conclusion, headline
from evofs.report.analysis import Analysis


def around(runs=30, seed=0, **means):
    rng = np.random.default_rng(seed)
    return {method: rng.normal(mean, 0.02, runs) for method, mean in means.items()}


def rows_of(results, **where):
    tests = Analysis(results).tests
    return tests[(tests[list(where)] == list(where.values())).all(axis=1)].set_index("method")


def concluded(results):
    """The conclusion, which must also make sentences that begin with its method."""
    found, lines = conclusion(results), headline(results)
    assert not found.method or found.method in " ".join(lines[:2])
    assert "nan" not in " ".join(lines)
    return found


def test_a_significant_lead_is_called(scored):
    found = concluded(scored({"wine": around(a=0.7, b=0.9, all=0.7)}))
    assert (found.method, found.is_best, found.against_baseline) == ("b", True, "win")


def test_a_lead_that_only_wilcoxon_believes_is_called_only_on_request(scored):
    scores = {"wine": around(a=0.80, b=0.825, all=0.80)}
    found = concluded(scored(scores))
    assert (found.method, found.against, found.against_baseline) == ("b", {"a": "tie"}, "tie")
    for test in ("signed-rank", "rank-sum"):
        results = scored(scores, report={"test": test})
        assert concluded(results).is_best
        verdicts = rows_of(results, measure="test_accuracy", method="b").set_index("test").verdict
        assert verdicts.dropna().to_dict() == {test: "win"}


def test_the_level_and_the_adjustment_decide_the_marks(scored):
    base = np.linspace(0.7, 0.8, 6)  # six wins of six have p = 2 / 64
    scores = {"wine": {"a": base + 0.01, "b": base - 0.01, "all": base}}

    def tallies(**report):
        return Analysis(scored(scores, report={"test": "signed-rank", **report})).score.tallies

    assert tallies() == tallies(adjust="none", level=0.03) == {"a": (0, 1, 0), "b": (0, 1, 0)}
    assert not Analysis(scored(scores, report={"test": "signed-rank"})).score.can_decide
    assert tallies(adjust="none") == tallies(level=0.07) == {"a": (1, 0, 0), "b": (0, 0, 1)}


def test_fitness_that_is_lower_in_every_run_wins(scored):
    gains = np.array([0.01, 0.02, 0.3, 0.01, 0.03, 0.25, 0.02, 0.01, 0.15, 0.02])
    results = scored({"wine": {"a": 0.6 + gains, "all": np.full(10, 0.6)}})
    assert Analysis(results).score.verdicts == {("wine", "a"): "tie"}
    found = rows_of(results, measure="fitness").set_index("test")
    assert found["verdict"].dropna().to_dict() == {"signed-rank": "win"}
    assert found.loc["signed-rank", "p_value"] == 2 / 2**10
    assert "corrected-t" not in {*found.index, *rows_of(results, measure="seconds")["test"]}


def test_selection_that_harms_is_said_to(scored):
    assert concluded(scored({"wine": around(a=0.6, all=0.9)})).against_baseline == "loss"


@pytest.mark.parametrize(
    "scores",
    [
        {"wine": {"a": [0.9], "b": [0.5], "all": [0.4]}},
        {"wine": dict.fromkeys(["a", "b", "all"], (0.9, 0.8, 0.7))},
        {name: dict.fromkeys(["a", "b", "all"], (0.9, 0.8)) for name in "xyz"},
        {name: dict.fromkeys(["a", "b", "all"], (0.9, 0.8)) for name in "stuvwxyz"},
        {name: {"a": [0.9], "b": [0.5], "all": [0.4]} for name in "xy"},
        {"wine": {"a": [np.nan], "all": [0.9]}},
    ],
    ids=["one run", "identical", "on three sets", "on eight", "one run on two sets", "all failed"],
)
@pytest.mark.parametrize("reference", [None, "a"])
def test_not_enough_to_say(scored, scores, reference):
    results = scored(scores, reference=reference)
    found = concluded(results)
    verdicts = rows_of(results, measure="test_accuracy", test="corrected-t")["verdict"]
    assert {*verdicts, *found.against.values(), found.against_baseline} == {"not enough to say"}


def test_tests_are_against_the_reference_and_adjusted(scored):
    scores = around(a=0.8, b=0.9, all=0.7)
    results = scored({"wine": scores}, reference="a")
    found = rows_of(results, measure="test_accuracy", test="corrected-t")
    gains = np.array([scores["b"] - scores["a"], scores["all"] - scores["a"]])
    t = gains.mean(axis=1) / np.sqrt(gains.var(axis=1, ddof=1) * (1 / 30 + 50 / 100))
    assert found["p_value"].tolist() == pytest.approx(2 * stats.t.sf(abs(t), 29))
    assert found["p_adjusted"].min() == pytest.approx(2 * found["p_value"].min())
    assert found["verdict"].to_dict() == {"b": "win", "all": "loss"}
    assert rows_of(results, test="friedman").empty


def test_the_headline_says_how_many_data_sets_a_test_across_them_needs(scored):
    def lines(sets):
        scores = {f"set{n}": around(5, n, a=0.9, b=0.7, all=0.6) for n in range(sets)}
        return " ".join(headline(scored(scores, reference="a")))

    # Two comparisons: six wins give p = 2 * 2 / 64, and seven give 2 * 2 / 128.
    assert "needs at least 7 of them" in lines(6)
    assert "Across the data sets, adjusted p = 0.031" in lines(7)
    assert "The other is b (rank 2.00)" in lines(7)


@pytest.mark.parametrize("sets", [1, 3, 9])
def test_the_headline_is_about_the_reference(scored, sets):
    scores = {f"set{n}": around(30, n, a=0.8, b=0.95, c=0.65, all=0.6) for n in range(sets)}
    results = scored(scores, reference="a")
    found = concluded(results)
    assert (found.method, found.against) == ("a", {"b": "loss", "c": "win"})
    assert found.against_baseline == "win"
    assert headline(results)[0].startswith("a ")


@pytest.mark.parametrize("reference", [None, "a"])
@pytest.mark.parametrize("sets", range(2, 10))
def test_winning_on_one_more_data_set_never_loses_the_verdict(scored, sets, reference):
    """Holm's adjustment for four tests puts 0.05 out of reach on six sets, and on seven."""
    means = {"a": 0.95, "b": 0.6, "c": 0.6, "d": 0.6, "all": 0.6}
    scores = {f"set{n}": around(10, n, **means) for n in range(sets)}
    found = concluded(scored(scores, reference=reference))
    assert (found.is_best, found.against_baseline) == (True, "win")
    assert np.isnan(found.p_value) == (sets < 8)


@pytest.mark.parametrize(
    ("reference", "counted", "tally", "words"),
    [(None, "a", (2, 1, 0), "better"), ("a", "all", (0, 1, 2), "worse")],
)
def test_the_headline_counts_wins_as_the_tables_do(scored, reference, counted, tally, words):
    scores = {name: around(a=0.9, all=0.7) for name in "xy"}
    results = scored(scores | {"z": dict.fromkeys(["a", "all"], [0.8] * 30)}, reference=reference)
    assert Analysis(results).score.tallies[counted] == tally
    assert f"{words} on 2 and not significantly different on 1" in " ".join(headline(results))


def test_any_measure_can_decide_the_headline(scored):
    scores = {"wine": around(a=0.7, b=0.9, all=0.8)}
    found = concluded(scored(scores, report={"measure": "loss"}))
    assert (found.method, found.is_best) == ("a", True)


def test_the_best_of_a_grid_is_known_to_be_optimistic(scored):
    scores = around(a=0.7, b=0.9, c=0.8, d=0.6, all=0.7)
    levels = dict(zip("abcd", [(1, "x"), (1, "y"), (2, "x"), (2, "y")], strict=True))
    entries = {m: {"family": "f", "factors": {"n": n, "k": k}} for m, (n, k) in levels.items()}
    results = scored({"wine": scores}, entries=entries)
    grid, analysis = concluded(results).picked_from, Analysis(results)
    assert grid.methods == list("abcd")
    assert analysis.chosen_in_training(grid) == pytest.approx(scores["d"].mean())
    means = analysis.effects(grid)["k"].summary().loc["wine"].to_dict()
    expected = {k: np.mean([scores[m] for m in own]) for k, own in (("k=x", "ac"), ("k=y", "bd"))}
    assert means == pytest.approx(expected)
    assert not concluded(scored({"wine": scores}, entries=entries, reference="b")).picked_from


@pytest.mark.parametrize("order", ["fab", "abf"])
def test_a_grid_is_found_beside_a_method_of_the_same_name(scored, order):
    scores = around(**dict.fromkeys(order, 0.8), all=0.7)
    entries = {m: {"family": "f", "factors": {} if m == "f" else {"n": m}} for m in order}
    (grid,) = Analysis(scored({"wine": scores}, entries=entries)).grids
    assert grid.methods == ["a", "b"]


def test_failing_on_the_hard_splits_is_no_advantage(scored):
    splits = np.tile([0.9, 0.9, 0.5], 10)
    flaky = np.where(splits > 0.6, splits - 0.05, np.nan)
    results = scored({"wine": {"flaky": flaky, "steady": splits, "all": splits - 0.3}})
    assert concluded(results).against == {"flaky": "win"}
    found = rows_of(results, measure="test_accuracy", test="corrected-t")
    assert found["n"].to_dict() == {"flaky": 20, "steady": 30}


def test_a_method_that_mostly_fails_does_not_cost_the_others_their_runs(scored):
    scores = around(a=0.7, b=0.9, all=0.7) | {"lucky": [1.0] + [np.nan] * 29}
    found = concluded(scored({"wine": scores}))
    assert (found.method, found.is_best, found.left_out) == ("b", True, ["lucky"])


def test_a_method_that_always_fails_does_not_cost_the_others_their_tests_across_sets(scored):
    scores = {f"set{n}": around(3, n, a=0.9, b=np.nan, all=0.7) for n in range(8)}
    across = rows_of(scored(scores), measure="test_accuracy", test="signed-rank", n=8)
    assert across["verdict"].to_dict() == {"a": "win"}


def test_the_baseline_manufactures_no_significance(scored):
    scores = {f"set{n}": around(2, n, a=0.8, b=0.8, c=0.8, all=0.3) for n in range(12)}
    means = np.array([[runs.mean() for runs in methods.values()] for methods in scores.values()])
    assert stats.friedmanchisquare(*means.T).pvalue < 0.001
    chi_squared = stats.friedmanchisquare(*means.T[:3]).statistic
    expected = stats.f.sf(11 * chi_squared / (24 - chi_squared), 2, 22)
    for measure in ("fitness", "test_accuracy"):
        found = rows_of(scored(scores), measure=measure, test="friedman")["p_value"].item()
        assert found == pytest.approx(expected)
    assert expected > 0.05


def test_ranks_across_sets_of_both_tasks(scored):
    scores = {f"set{n}": around(5, n, a=0.9, b=0.5, c=0.6, all=0.7) for n in range(12)}
    results = scored(scores, regression=["set0", "set1"])
    across = rows_of(results, measure="test_score", test="signed-rank")
    assert across["verdict"].to_dict() == {"a": "win", "b": "loss", "c": "loss"}
    assert across["effect"].to_dict() == {"a": 1, "b": -1, "c": -1}
    assert set(rows_of(results, measure="test_r2")["dataset"].dropna()) == {"set0", "set1"}
    found = concluded(results)
    assert found.standings == {"a": 1, "c": 2, "b": 3}
    assert (found.is_best, found.against_baseline) == (True, "win")


def test_post_hoc_tests_against_a_control(scored):
    scores = {f"set{n}": around(2, n, a=0.9, b=0.5, c=0.7, all=0.1) for n in range(10)}
    found = rows_of(scored(scores, reference="a"), measure="test_accuracy", test="holm")
    expected = 2 * stats.norm.sf(np.array([1, 2]) / np.sqrt(3 * 4 / (6 * 10)))
    assert found.loc[["c", "b"], "p_adjusted"].tolist() == pytest.approx(expected * [1, 2])


def test_on_a_few_data_sets_a_winner_has_to_win_each(scored):
    scores = {name: around(a=0.9, b=0.5, all=0.7) for name in "xy"}
    found = concluded(scored(scores))
    assert (found.is_best, found.against_baseline) == (True, "win")
    found = concluded(scored(scores | {"z": around(a=0.71, b=0.7, all=0.7)}))
    assert (found.is_best, found.against_baseline) == (False, "tie")
    assert found.on_each == {"x": "win", "y": "win", "z": "tie"}


@pytest.mark.parametrize("other", [{"evaluator": {"name": "ridge"}}, {"alpha": 0.5}])
def test_fitness_is_compared_only_where_it_means_one_thing(scored, other):
    scores = {name: around(a=0.8, b=0.7, c=0.99, d=0.98, all=0.6) for name in "xyz"}
    analysis = Analysis(scored(scores, entries={"c": other, "d": other}))
    fitness = analysis.by_column["fitness"]
    assert set(fitness.tallies) == {"a", "b"}
    assert [it.ranks for it in fitness.mean_ranks] == [{"a": 1, "b": 2}, {"c": 1, "d": 2}]
    names = analysis.group_names(fitness, fitness.groups)
    assert names in (["knn", "ridge"], ["alpha=0.99", "alpha=0.5"])


def test_on_one_test_file_its_size_decides(scored):
    scores = {"set": {"a": [0.86] * 30, "all": [0.80] * 30}}
    small, large = (Analysis(scored(scores, n_test=n, fixed_test=True)) for n in (50, 5000))
    assert not small.difference("set", "a", "all").real
    assert large.difference("set", "a", "all").real
    margin = stats.t.ppf(0.975, 29) * np.sqrt(0.8 * 0.2 / 50)
    assert small.interval("set", "all")[1:3] == pytest.approx((0.8 - margin, 0.8 + margin), 1e-3)
    grouped = scored(scores, n_test=5000, fixed_test=True, n_independent=40, rows=5100)
    assert not Analysis(grouped).difference("set", "a", "all").real
