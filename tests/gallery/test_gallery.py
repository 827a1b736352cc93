import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeface.capture.frame import Frame
from edgeface.demo.scene import photo_path
from edgeface.gallery import template_cache
from edgeface.gallery.crops import to_sample, to_shot
from edgeface.identity.recogniser import Models
from edgeface.matchers.base import averaged
from edgeface.runtime.daemon import Daemon
from edgeface.store.database import Database
from edgeface.store.people import People, Person
from edgeface.store.samples import Sample, Samples
from tools.harness.clips import Clip
from tools.harness.stage import FIVE, turning
from tools.harness.waiting import eventually

ACTIONS = ["add", "add bare", "learn", "fill", "delete", "erase", "look"]
STEPS = st.tuples(st.sampled_from(ACTIONS), st.integers(0, 3))


def contents(index):
    is_learned = np.isin(np.arange(len(index.owners)), index.learned).tolist()
    return sorted(zip(index.owners, is_learned, index.templates.tolist(), strict=True))


def expected(database, averages):
    sql = "SELECT samples.person, origin, vector FROM templates JOIN samples ON id = sample"
    groups = {}
    for number, (person, origin, vector) in enumerate(database.query(sql)):
        key = person, origin == "learned", averages or number
        groups.setdefault(key, []).append(np.frombuffer(vector, np.float32))
    return sorted(
        (*key[:2], (averaged(sum(vectors)) if vectors[1:] else vectors[0]).tolist())
        for key, vectors in groups.items()
    )


@given(st.lists(STEPS, max_size=40), st.booleans())
def test_the_cache_follows_any_edits_and_old_indexes_stay_as_they_were(steps, averages):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(Path(folder), survive_power_loss=False)) as database,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(template_cache, "_SPARE_ROWS", 1)
        patch.setattr("edgeface.store.samples._BATCH", 2)
        people, samples = People(database), Samples(database)
        kept, handed_out = template_cache.TemplateCache(samples, "m", averages), []
        for number, (step, who) in enumerate([*steps, ("look", 0)]):
            person = people.find(str(who)) or people.save(Person.new(str(who)))
            vector = np.array([number, 1, 2], np.float32).tobytes()
            if step in ("add", "add bare", "learn"):
                made = {} if step == "add bare" else {"m": vector}
                origin = "learned" if step == "learn" else "photo"
                samples.add(person.id, Sample(vector, b""), made, origin)
            elif step == "fill":
                samples.cache("m", dict.fromkeys(samples.without_template("m", who), vector))
            elif step == "delete":
                for photo in samples.photos(person.id)[-1:]:
                    samples.delete(person.id, photo.digest)
            elif step == "erase":
                people.delete(person.id)
            else:
                kept.catch_up()
                handed_out.append((kept.index(), expected(database, averages)))
        assert all(contents(index) == stored for index, stored in handed_out)


def test_the_daemon_drops_superseded_templates_and_keeps_other_matchers(app, config, database):
    person = app.enroll("Five", photo_path(FIVE, 1)).person
    [(current,)] = database.query("SELECT model FROM templates")
    [sample_id] = Samples(database).of(person.id)
    for model in ("17919a570a560e66", "mlpg:older", "mlpg-classic:own"):
        Samples(database).cache(model, {sample_id: bytes(8)})
    with Daemon(config, source=Clip([])):
        eventually(lambda: len(database.query("SELECT 1 FROM templates")) == 2)
    assert set(database.query("SELECT model FROM templates")) == {(current,), ("mlpg-classic:own",)}


def test_a_stored_crop_is_aligned_with_its_head_s_turn(config):
    [probe] = Models(config).faces_in_photo(Frame.of(turning(FIVE, -30)))
    assert abs(probe.shot.yaw_deg) > 12
    assert to_shot(to_sample(probe.shot)).yaw_deg == pytest.approx(probe.shot.yaw_deg, abs=4)
