from evofs.study.execution import progress


def test_a_line_names_the_step_and_the_time_left_at_this_runs_pace(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    with progress.progress_display(10, 40, True, "Step 2") as show:  # ten were on record
        for now[0], left in ((5, 29), (11, 30), (100, 20), (190, 2)):
            show(left, list)
    assert capsys.readouterr().err.splitlines() == [
        "Step 2: 10 of 40 runs",
        "Step 2: 20 of 40 runs, about 4 min left",
        "Step 2: 38 of 40 runs, about 14 s left",
    ]
