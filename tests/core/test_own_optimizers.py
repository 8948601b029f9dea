"""What an author's first optimizer may leave unsaid, or get wrong."""

import evofs


def test_one_equation_needs_no_comma():
    class Mine(evofs.Optimizer):
        equations = r"v \leftarrow w v"

    assert Mine.equations == (r"v \leftarrow w v",)


def test_a_transfers_curve_is_stated_unasked():
    class Mine(evofs.Optimizer):
        transfer: evofs.Transfer = evofs.use("v2")

    assert Mine().formulas() == {"transfer curve": r"T(z) = |\tanh(z)|"}


def test_a_local_search_that_would_take_the_whole_budget_is_warned_of(caplog):
    class Greedy(evofs.Optimizer):
        polish: evofs.LocalSearch = evofs.use("sa")

        def run(self, search):
            for _ in search.iterations():
                self.polish.improve(search, search.evaluate(search.initial_masks(5)).best)

    class Sharing(Greedy):
        def run(self, search):
            for _ in search.iterations():
                start = search.evaluate(search.initial_masks(5)).best
                search.part(evaluations=20).run(self.polish, start)

    for method in (Sharing, Greedy):
        evofs.build(method, evofs.Optimizer)
    (warning,) = caplog.messages
    assert warning.startswith("Greedy calls `improve`")
