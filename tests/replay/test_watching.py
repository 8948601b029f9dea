import html
import json
import re
import shutil
import subprocess
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import evofs
from evofs.cli import main
from evofs.replay import recorder

SHORT = {"budget": {"evaluations": 60}}
HOSTILE = "</script><b id='x'>\"&"
pytestmark = pytest.mark.usefixtures("here", "one_worker")


def data_of(replay):
    text = re.search(r'type="application/json">(.*?)</script>', replay.html, re.DOTALL)[1]
    return json.loads(text, parse_constant=pytest.fail)


def frames_of(replay):
    return data_of(replay)["runs"][0]["frames"]


def bits(text, width=8):
    return np.unpackbits(np.frombuffer(bytes.fromhex(text), np.uint8), count=width).astype(bool)


def test_every_built_in_method_repeats_its_run_on_record(spec):
    offered = map(evofs.registry().classes, (evofs.Optimizer, evofs.LocalSearch))
    names = {name for kind in offered for name in kind} - {"relay", "exhaustive", "eliminate"}
    nested = {"name": "memetic", "local_search": "sa", "every": 10, "evaluations": 5}
    methods = [*sorted(names), {"name": "relay", "stages": ["bba", nested, "bda-sa", "sa"]}]
    results = evofs.run(spec | {"methods": methods, "runs": 1, "budget": {"evaluations": 120}}, 1)
    for row in results.runs.itertuples():
        replay = results.watch("table", row.method, 0)
        last, frame = replay.steps.iloc[-1], frames_of(replay)[-1]
        found = last.fitness, last.test_score, last.evaluations, replay.warnings
        assert found == (row.fitness, row.test_accuracy, row.evaluations, []), row.method
        kept = np.array(data_of(replay)["features"])[bits(frame["best"][0])]
        assert kept.tolist() == json.loads(row.selected)
        assert (replay.steps.iteration.diff()[1:] == 1).all()
    stages = results.watch("table", "relay").steps.stage.unique().tolist()
    assert stages == ["bba", "bmfo", "bda", "sa", "sa 2"]


def test_a_loaded_run_is_repeated_with_its_own_settings_and_plugin(spec, plugin):
    body = "for _ in search.iterations(): search.evaluate(search.initial_masks(5))"
    settings = {"plugins": [plugin(body)], "seed": 4, "test": {"folds": 3}, "max_features": 3}
    method = {"name": "mine", "alpha": 0.8, "evaluator": {"name": "knn", "k": 3}}
    spec |= settings | {"methods": [method], "runs": 1, "report": {"measure": "auc"}}
    row = evofs.run(spec, jobs=1, output="out", report=False).runs.iloc[2]
    steps = evofs.load("out").watch("table", "mine", 2).steps
    assert (steps.fitness.iloc[-1], steps.test_score.iloc[-1]) == (row.fitness, row.test_auc)
    alone = evofs.watch(
        method, "table.csv", run=2, measure="auc", budget=spec["budget"], **settings
    )
    pd.testing.assert_frame_equal(alone.steps, steps)


def test_a_replay_that_differs_from_the_record_says_so(spec, caplog):
    sizes = [2, 1]

    class Fickle(evofs.Optimizer):
        name = "fickle"

        def run(self, search):
            search.evaluate(np.arange(8)[None] < sizes.pop())

    replay = evofs.run(spec | {"methods": [Fickle], "runs": 1}, jobs=1).watch("table", "fickle", 0)
    assert "differs from the run on record" in replay.warnings[0]
    assert replay.warnings[0] in caplog.text and replay.warnings[0] in html.unescape(replay.html)


def test_held_out_rows_are_scored_only_after_the_search_and_cannot_sway_it(spec):
    events = []

    class Spy(type(evofs.build("knn", evofs.Evaluator))):
        def bind(self, X, y, groups, rng):
            loss = super().bind(X, y, groups, rng)
            return lambda masks: events.append("search") or loss(masks)

        def model_for(self, table, columns):
            events.append("held out")
            return self.model()

    table = pd.read_csv("table.csv")
    spoilt, held_out = table.copy(), evofs.run(spec, jobs=1).rerun("table", "bmfo", 0).test
    spoilt.iloc[held_out, :8] = -3 * table.iloc[held_out, :8]
    honest = evofs.watch("bda-sa", table, evaluator=Spy, **SHORT).steps
    assert "held out" in events and "search" not in events[events.index("held out") :]
    other = evofs.watch("bda-sa", spoilt, **SHORT).steps
    pd.testing.assert_frame_equal(*(it.drop(columns="test_score") for it in (honest, other)))
    assert (other.test_score < honest.test_score).all()


def test_each_best_mask_has_scikit_learns_score_and_the_same_loss_on_held_out_rows(spec):
    class Keeping(evofs.Optimizer):
        def run(self, search):
            for kept in [0], [0, 1, 2], [2]:
                search.evaluate(np.isin(np.arange(8), kept)[None])

    split = evofs.run(spec, jobs=1).rerun("table", "all", 0)
    replay = evofs.watch(Keeping, "table.csv", alpha=0.85)
    losses = data_of(replay)["runs"][0]["curves"]["testLoss"]
    assert len(losses) == 3
    for frame, score, loss in zip(frames_of(replay), replay.steps.test_score, losses, strict=True):
        mask = bits(frame["best"][0])
        model = KNeighborsClassifier(5).fit(split.X_train[:, mask], split.y_train)
        chances = model.predict_proba(split.X_test[:, mask])[:, 1]
        assert score == model.score(split.X_test[:, mask], split.y_test)
        assert loss[2] == pytest.approx(np.mean((chances - split.y_test) ** 2), rel=1e-4)


def test_the_page_has_the_masks_flips_leaders_and_arrays_as_they_were_logged():
    seen = []

    class Growing(evofs.Optimizer):
        def run(self, search):
            speeds = np.zeros((2, 8))
            for _ in search.iterations():
                seen.append(search.evaluate(search.rng.random((search.iteration + 1, 8)) < 0.5))
                chief = seen[-1].best
                search.log(chief=chief, pair=seen[0], follows=[2, -1], speeds=speeds, heat=np.inf)
                speeds += 1
                chief.mask[:] = False

    replay = evofs.watch(Growing, "table.csv", budget={"iterations": 3})
    assert [speeds.max() for speeds in replay.steps.speeds] == [0, 1, 2]
    for frame, members in zip(frames_of(replay), seen, strict=True):
        assert np.array_equal([bits(row[1]) for row in frame["members"]], members.masks)
        assert [row[0] for row in frame["leaders"]] == ["chief", "pair 1", "pair 2"]
        assert np.array_equal(bits(frame["leaders"][0][1]), members.best.mask)
        assert (frame["follows"], frame["logged"]) == ([2, -1], [None])
    flips = [bits(row[4]) for row in frame["members"] if len(row) > 4]
    assert np.array_equal(flips, seen[2].masks[:3] ^ seen[1].masks)


def test_moths_follow_the_flames_that_the_paper_gives_them():
    replay = evofs.watch("bmfo", "table.csv", **SHORT)
    for frame, count in zip(frames_of(replay), replay.steps.flames, strict=True):
        assert frame["follows"] == [min(moth, count - 1) for moth in range(10)]
        assert len(frame["leaders"]) == count and frame["leaders"][0][3] == frame["best"][2]


def test_groups_regression_and_two_methods():
    table = pd.read_csv("table.csv").drop(columns="class").assign(y=lambda it: it.p + it.signal)
    dataset = {"data": table, "target": "y", "as_is": True, "feature_groups": {"both": ["p", "q"]}}
    replay = evofs.watch(["ga", "tabu"], dataset, **SHORT)
    data = data_of(replay)
    assert data["features"] == ["both", "signal", "r", "s", "t", "u", "v"]
    assert data["measure"] == "held-out R²"
    assert replay.steps.groupby("method").evaluations.max().to_dict() == {"ga": 60, "tabu": 60}
    for _, text, size, *_ in frames_of(replay)[0]["members"]:
        assert size == bits(text).sum() + bits(text)[0]


def test_a_long_wide_run_gives_a_small_page_that_keeps_the_takeover(monkeypatch):
    monkeypatch.setattr(recorder, "_MOST_BYTES", 5_000_000)
    X = np.random.default_rng(0).normal(size=(24, 2000))
    method = {"name": "relay", "stages": ["bpso", "bba"]}
    replay = evofs.watch(method, (X, np.arange(24) % 2), budget={"iterations": 100})
    shown = [frame["iteration"] for frame in frames_of(replay)]
    assert len(replay.steps) == 200 and len(replay.html) < 800_000
    assert {1, 101, 200} < set(shown) and max(np.diff(shown)) <= 16
    assert sum(it.nbytes for it in replay.steps.velocity.dropna()) < 5_000_000


def test_a_model_that_fails_on_held_out_rows_leaves_the_search_to_be_seen():
    class Unsure(type(evofs.build("knn", evofs.Evaluator))):
        def held_out_loss(self, model, X, y, known):
            raise ValueError("no idea")

    replay = evofs.watch("bmfo", "table.csv", evaluator=Unsure, **SHORT)
    assert "ValueError: no idea" in replay.warnings[0] and replay.steps.test_score.notna().all()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["bmf"], "Did you mean 'bmfo'"),
        (["hill"], "If it is your own"),
        (["bmfo", "wine"], "Write --dataset wine"),
        (["{bmfo"], "not valid JSON"),
        (["bmfo", "--dataset", "uci18"], "one data set, not 18"),
        (["bmfo", "--run", "-1"], "numbered from 0"),
        (["bmfo", "--measure", "fitness"], "not measured on held-out rows"),
        (["bmfo", "bda", "ga", "sa", "tabu"], "1 to 4 methods"),
        (["bmfo", "--evaluations", "10", "--output", "."], "cannot write"),
    ],
)
def test_bad_input_is_explained(words, message, capsys):
    assert main(["watch", "--dataset", "table.csv", *words]) == 2
    assert message in capsys.readouterr().err


def test_the_command_replaces_only_a_replay_or_a_file_that_is_named(here, plugin):
    words = ["watch", "mine", "--dataset", "table.csv", "--plugins", plugin()]
    page = here / "mine-on-table.html"
    page.write_text("my essay")
    assert main(words) == 2 and page.read_text() == "my essay"
    assert main([*words, "--output", page.name]) == 0 and "seed 0" in page.read_text().lower()
    assert main([*words, "--seed", "5"]) == 0 and "seed 5" in page.read_text().lower()


def test_a_file_stands_for_its_optimizer(here, plugin, capsys):
    assert main(["watch", str(plugin()), "bmfo", "--dataset", "table.csv", "--output", "both"]) == 0
    assert re.match("mine: .*\nbmfo: ", capsys.readouterr().out) and (here / "both.html").exists()


def test_the_command_shows_where_a_plugin_failed(plugin, capsys):
    file = plugin("search.log(heat='high')")
    assert main(["watch", "mine", "--dataset", "table.csv", "--plugins", file]) == 1
    printed = capsys.readouterr().err
    assert re.search(r"mine\.py.*cannot log 'heat'", printed, re.DOTALL)
    assert printed.count("File ") == 1


@pytest.fixture
def hostile():
    table = pd.read_csv("table.csv").rename(columns={"signal": HOSTILE})
    method = {"name": "bda-sa", "label": HOSTILE}
    return evofs.watch(method, {"data": table, "name": HOSTILE}, budget={"evaluations": 100})


def test_users_text_stays_text_and_nothing_comes_from_a_network(hostile):
    assert HOSTILE in data_of(hostile)["features"]
    assert hostile.html.count("</script>") == 2 and "<b id" not in hostile.html
    assert "http" not in hostile.html
    tags = re.findall(r"<(\w+)", hostile._repr_html_())
    assert tags == ["div", "iframe", "p", "small"]


def test_two_replays_on_one_page_play_apart_in_a_browser(hostile, here):
    if not (browser := shutil.which("chromium")):
        pytest.skip("needs chromium")
    probe = """<script>onload = () => {
        const pages = [...document.querySelectorAll("iframe")].map((it) => it.contentDocument);
        pages[0].body.dispatchEvent(new KeyboardEvent("keydown", { key: "End", bubbles: true }));
        pages[1].getElementById("forward").click();
        const parts = ["h2", ".now", ".grid"];
        const read = (page) => parts.map((it) => page.querySelector(it).textContent);
        document.body.textContent = encodeURIComponent(JSON.stringify(pages.map(read)));
    }</script>"""
    page = here / "both.html"
    page.write_text(f'<meta charset="utf-8">{hostile._repr_html_() * 2}{probe}', "utf-8")
    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    command = [browser, "--headless", "--no-sandbox", *quiet, f"--user-data-dir={here / 'profile'}"]
    dump = subprocess.run([*command, "--dump-dom", page.as_uri()], capture_output=True, timeout=120)
    first, second = json.loads(
        unquote(re.search(r"<body>(.*)", dump.stdout.decode())[1].split("<")[0])
    )
    assert first[:2] == ["Iteration 10 of 10 · 100 evaluations", "sa"]
    assert second[:2] == ["Iteration 2 of 10 · 20 evaluations", "bda"]
    assert HOSTILE in first[2] and "current" in first[2] and "enemy" in second[2]
