"""A failing card: each page is damaged in turn. And what the safeguards cost on a large site."""

import logging
import re
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from edgeface import Config, Edgeface
from edgeface.admin.repair import find_damage, mend
from edgeface.config import DoorConfig
from edgeface.demo.scene import Appearance, Scene
from edgeface.events import Event
from edgeface.identity.recogniser import Models
from edgeface.matchers.install import install_sface
from edgeface.runtime.daemon import Daemon
from edgeface.store.database import FILE_NAME, Database
from tools.bench.sites import crowd, fill_journal
from tools.harness import damage

# The member, the suspended one and the erased one, by ORL's numbers.
_VISITS = [Appearance(who, 1, 5 * n, 5 * n + 2) for n, who in enumerate((5, 6, 10))]


def every_page(folder: Path, sface: Path) -> Counter[str]:
    """A daemon starts on each damaged copy, and all three come to its door."""
    logging.disable()
    install_sface(folder, sface)
    models = Models(Config(data_dir=folder))
    config = Config(device="porch", data_dir=folder / "data", door=DoorConfig(liveness=False))
    before = damage.as_after_a_power_cut(config, folder / "cut", locked_down=False)
    counts = Counter[str]()
    for name, start in damage.each_page(folder / "cut"):
        copy = shutil.copytree(folder / "cut", folder / "copy")
        damage.overwrite(copy / name, start)
        events: list[Event] = []
        with Daemon(
            config.changed(data_dir=copy), events.append, Scene(_VISITS, 13), models
        ) as door:
            door.run(threading.Event())
            notice = door.main.faults.active.get("storage", "")
        after, granted = damage.Contents.of(copy), [e.name for e in events if e.type == "granted"]
        lost = {
            "Photos lost": before.photos - after.photos,
            "missing": before.events - after.events,
        }
        counts.update(
            {
                f"Pages of {name}": 1,
                "Repaired": bool(notice),
                "Member admitted": "Member" in granted,
                "Suspended or erased admitted": bool(set(granted) - {"Member"}),
                "People or rules changed": after.rights != before.rights,
                "Something lost": any(lost.values()),
                "Lost and not told": any(
                    gone and word not in notice for word, gone in lost.items()
                ),
            }
        )
        shutil.rmtree(copy)
    return counts


def costs(folder: Path, people: int, events: int) -> Iterator[list[str]]:
    """Each job's CPU time, and the bytes that it hands to the kernel."""
    config = Config(device="porch", data_dir=folder)
    crowd(config, people)
    fill_journal(config, events)
    with Edgeface(config) as app:
        database = app.admin.database
        database.scrub()
        yield _cost("First backup", lambda: damage.back_up(database))
        yield _cost("Suspend someone", lambda: app.update("Person 1", suspended=True))
        yield _cost("The backup after that", lambda: damage.back_up(database))
        yield _cost("Erase someone", lambda: app.remove("Person 2"))
        yield _cost("Daily check", lambda: find_damage(database))
    damage.overwrite(folder / FILE_NAME, 0)
    yield _cost("Repair", lambda: mend(config))
    with closing(Database(folder)) as database:
        assert database.query("SELECT count(*) FROM people") == [(people - 1,)]


def _cost(job: str, work: Callable[[], object]) -> list[str]:
    def written() -> int:
        return int(re.findall(r"wchar: (\d+)", Path("/proc/self/io").read_text())[0])

    started_s, before = time.process_time(), written()
    work()
    return [job, f"{time.process_time() - started_s:.3f}", f"{(written() - before) / 1000:,.0f}"]
