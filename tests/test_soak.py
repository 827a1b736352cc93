from tools.soak.__main__ import busy_weeks
from tools.soak.site import Site


def test_a_troubled_door_keeps_its_threads_its_files_and_its_events(tmp_path, sface_file):
    vitals, totals = busy_weeks(Site(tmp_path, tmp_path / "data", sface_file), rounds=10)
    assert vitals[-1][1:] == vitals[1][1:]
    assert totals["Verdicts"] == 100 and totals["Named"] >= totals["Granted"] > 50
    assert totals["Camera reconnects"] == totals["Broker reconnects"] == 10
    lost = (
        "Wrong names",
        "Granted wrongly",
        "Not heard by the subscriber",
        "Not in the journal",
        "Earlier events lost",
    )
    assert not any(totals[kind] for kind in lost), totals
