import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from edgeface import EdgefaceError
from edgeface.capture.photo import read_photo
from edgeface.demo.scene import photo_path
from edgeface.matchers import registry
from edgeface.matchers.published.classic import ClassicMlpg
from edgeface.vision.landmarks import Face, placement_of
from edgeface.vision.shot import Shot
from tests.support.folders import people_folder

FORMAT_1 = Path(__file__).parent / "released/1"
# Fixed, so that the landmark model plays no part.
POINTS = np.array([29 + 51j, 62 + 51j, 46 + 70j, 33 + 86j, 59 + 86j, 46 + 87j])
# The first six numbers of each template, and its handicap.
REFERENCE = {
    "mlpg": [-0.0314, -0.0798, 0.0208, -0.0606, 0.0639, -0.058, 0.0858],
    "sface": [0.0937, 0.1095, -0.0572, -0.0391, 0.1205, 0.0397, 0.0967],
    "mlpg-classic": [0.0634, 0.0258, 0.0188, 0.0479, 0.0984, 0.0469, 0.0],
}


@pytest.fixture
def shot():
    return Shot(read_photo(photo_path(5, 1)).frame, Face(POINTS, placement_of(POINTS)))


@pytest.mark.parametrize("name", REFERENCE)
def test_templates_are_the_reference_ones(name, shot, sface, config):
    """If this fails and no model changed, raise the bundle's `preprocessing` or undo the change."""
    template = registry.load_matcher(config.data_dir, name).template(shot)
    assert [*template[:6], template[-1]] == pytest.approx(REFERENCE[name], abs=0.004)


def test_a_format_1_bundle_keeps_its_own_radius_thresholds_and_templates(shot, config):
    shipped = registry.load_matcher(config.data_dir, "mlpg-classic")
    old = registry.load_from(FORMAT_1, "mlpg-classic")
    assert old.template(shot)[:-1] == pytest.approx(
        ClassicMlpg(inner_spans=0.14, outer_spans=1.35).features(shot), abs=1e-5
    )
    assert old.checksum != shipped.checksum
    assert not old.calibration.may_grant_alone and not old.calibration.averages


@pytest.mark.parametrize("change", [{"format": 3}, {"preprocessing": 3}])
def test_a_bundle_from_a_later_release_is_refused(tmp_path, change):
    manifest = shutil.copytree(FORMAT_1, tmp_path / "bundle") / "bundle.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(EdgefaceError, match="newer edgeface"):
        registry.load_from(manifest.parent, "mlpg-classic")


def test_only_sface_may_grant_alone(sface, config):
    matchers = (registry.load_matcher(config.data_dir, name) for name in REFERENCE)
    assert [m.name for m in matchers if m.calibration.may_grant_alone] == ["sface"]


def test_refitting_classic_mlpg_replaces_its_templates(tmp_path, edgeface, database):
    edgeface("enroll", "--folder", people_folder(tmp_path / "people", (5, 6, 10, 11), (1,)))
    edgeface("models", "install", "mlpg-classic", "--from", FORMAT_1)
    sql = "SELECT model FROM templates WHERE model GLOB 'mlpg-classic:*'"
    before = database.query(sql)
    assert edgeface("models", "fit", "mlpg-classic", "--json").records[0]["templates"] == 4
    assert len(database.query(sql)) == len(before) == 4
    assert set(database.query(sql)).isdisjoint(before)
