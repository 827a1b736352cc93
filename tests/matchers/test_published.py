import numpy as np
import pytest

from edgeface import Edgeface
from edgeface.capture.photo import read_photo
from edgeface.config import RecognitionConfig
from edgeface.demo.scene import photo_path
from edgeface.identity.recogniser import Models
from edgeface.matchers import registry
from edgeface.matchers.published import SYSTEMS
from edgeface.matchers.published.classic import JetReader
from edgeface.matchers.published.layers import apply
from edgeface.matchers.published.radon import SIDE_PX, project
from edgeface.matchers.published.som import Som
from tests.support.folders import people_folder
from tools.export_models import export_fitted


@pytest.fixture
def shot(config):
    return Models(config).faces_in_photo(read_photo(photo_path(12, 7)).frame)[0].shot


@pytest.mark.parametrize("name", SYSTEMS)
def test_the_exported_model_agrees_with_the_fitted_one_and_names_no_stranger(
    name, shot, config, tmp_path, edgeface
):
    folder = people_folder(tmp_path / "people", (5, 6, 10, 11), range(1, 6))
    fitted = export_fitted(name, folder, tmp_path / "bundle")
    assert edgeface("models", "install", name, "--from", tmp_path / "bundle").status == 0
    expected = apply(fitted.layers, SYSTEMS[name].features(shot).astype(np.float32)[None])[0]
    assert registry.load_matcher(config.data_dir, name).template(shot) == pytest.approx(
        expected, abs=2e-3
    )
    with Edgeface(config.changed(recognition=RecognitionConfig(matcher=name))) as app:
        for path in sorted(folder.glob("*/*")):
            app.enroll(path.parent.name, path, force=True)
        verdicts = [app.identify(photo_path(12, number))[0] for number in range(1, 8)]
    assert {(face.name, face.matcher) for face in verdicts} == {(None, name)}


@pytest.mark.parametrize("name", SYSTEMS)
def test_each_tells_five_people_apart(name, tmp_path, edgeface):
    options = ("--matcher", name, "--train", 3, "--splits", 3, "--json")
    assert (
        edgeface("evaluate", people_folder(tmp_path / "people"), *options).records[-1]["rank1"]
        > 0.8
    )


def test_classic_mlpg_makes_the_papers_multiplications(shot):
    reader = JetReader()
    assert SYSTEMS["mlpg-classic"].features(shot, reader).shape == (4 * 40,)
    assert reader.multiplications == 63_104


def test_radon_at_right_angles_gives_the_rows_and_the_columns():
    picture = np.random.default_rng(0).random((SIDE_PX, SIDE_PX))
    assert project(picture, 2) == pytest.approx(
        np.append(picture.mean(0), picture.mean(1)), abs=1e-4
    )


@pytest.mark.parametrize(("people", "side"), [(40, 11), (60, 14)])
def test_the_map_grows_with_the_gallery_and_keeps_a_unit_for_everyone(people, side):
    rng, labels = np.random.default_rng(0), np.arange(people).repeat(3)
    faces = rng.normal(size=(people, 30))[labels] + rng.normal(0, 0.2, (len(labels), 30))
    trained = Som().train(faces, labels)
    assert len(trained.codes) == side * side
    assert (trained.people[trained.nearest(faces)[0]] == labels).all()


def test_the_map_asks_for_a_refit_for_someone_new(tmp_path, edgeface):
    edgeface("enroll", "--folder", people_folder(tmp_path / "people", (5, 6, 10, 11), (1, 2)))
    (tmp_path / "som.toml").write_text("[recognition]\nmatcher = 'som'")
    enrol = ("enroll", "New", photo_path(12, 1), "--config", tmp_path / "som.toml")
    assert "edgeface models fit som" in edgeface(*enrol).err
    assert edgeface("models", "fit", "som").status == 0
    assert "needs a refit" in edgeface(*enrol).err
