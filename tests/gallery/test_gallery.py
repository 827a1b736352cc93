import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeface.capture.frame import Frame
from edgeface.gallery import template_cache
from edgeface.gallery.crops import to_sample, to_shot
from edgeface.identity.recogniser import Models
from edgeface.store.database import Database
from edgeface.store.people import People, Person
from edgeface.store.samples import Sample, Samples
from tools.harness.stage import FIVE, turning

STEPS = st.tuples(st.sampled_from(["add", "add bare", "fill", "erase", "look"]), st.integers(0, 3))


def contents(index):
    return sorted(zip(index.owners, map(bytes, index.templates), strict=True))


@given(st.lists(STEPS, max_size=40))
def test_the_cache_follows_any_edits_and_old_indexes_stay_as_they_were(steps):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(Path(folder), survive_power_loss=False)) as database,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(template_cache, "_SPARE_ROWS", 1)
        people, samples = People(database), Samples(database)
        kept, handed_out = template_cache.TemplateCache(samples, "m"), []
        for number, (step, who) in enumerate([*steps, ("look", 0)]):
            person = people.find(str(who)) or people.save(Person.new(str(who)))
            vector = np.full(3, number, np.float32).tobytes()
            if step.startswith("add"):
                samples.add(person.id, Sample(vector, b""), {"m": vector} if step == "add" else {})
            elif step == "fill":
                samples.cache("m", dict.fromkeys(samples.without_template("m", who), vector))
            elif step == "erase":
                people.delete(person.id)
            else:
                kept.catch_up()
                stored = sorted(database.query("SELECT person, vector FROM templates"))
                handed_out.append((kept.index(), stored))
        assert all(contents(index) == stored for index, stored in handed_out)


def test_a_stored_crop_is_aligned_with_its_head_s_turn(config):
    [probe] = Models(config).faces_in_photo(Frame.of(turning(FIVE, -30)))
    assert abs(probe.shot.yaw_deg) > 12
    assert to_shot(to_sample(probe.shot)).yaw_deg == pytest.approx(probe.shot.yaw_deg, abs=4)
