from pytest_modelquality.base.results import Check, CheckKey, DataSummary, Entry, Outcome, Run
from pytest_modelquality.reports import github
from pytest_modelquality.reports.markdown import markdown_report


def test_githubs_limits_hold_however_many_checks_there_are():
    checks = [
        Check(
            CheckKey("recall"),
            "recall[\u732b%]",
            "failed",
            0.1,
            slice=f"s={n}",
            min=0.5,
            margin=-0.4,
        )
        for n in range(90)
    ]
    outcome = Outcome(DataSummary("k", "k", "p.csv", 9), checks)
    run = Run([Entry(f"f::t,{n}", "a:b.py", n, outcome, test_outcome="failed") for n in range(400)])
    lines = list(github.annotations(run))
    assert len(lines) == 10
    assert max(map(len, lines)) <= 4096
    assert lines[0].startswith("::error file=a%3Ab.py,line=0,title=t%2C0::recall[\u732b%25]")
    assert "391 more" in lines[-1]
    summary = markdown_report(run, 100_000)
    assert 99_000 < len(summary.encode()) <= 100_000
