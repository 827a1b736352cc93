import io

import numpy as np
import pillow_heif
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from edgeface import PhotoError
from edgeface.capture.photo import read_photo
from tools.harness.stage import FIVE, portrait

UPRIGHT = Image.fromarray(portrait(FIVE, 2, x=0.4)).convert("RGB")
T = Image.Transpose
# How a camera would have stored the picture, for each EXIF orientation.
STORED = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE}
STORED |= {6: T.ROTATE_90, 7: T.TRANSVERSE, 8: T.ROTATE_270}


def saved(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":  # Not through Pillow, where it would replace the product's decoder.
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, kind, **options)
    return io.BytesIO(file.getvalue())


def assert_is_five(app, file, scale=1):
    [expected], [face] = app.identify(saved(UPRIGHT, "PNG")), app.identify(file)
    assert face.name == "Five"
    for name, point in face.points.items():
        assert np.array(point) / scale == pytest.approx(expected.points[name], abs=3)


@pytest.mark.parametrize("kind", ["JPEG", "HEIF"])
def test_every_orientation_is_turned_upright(app, members, kind):
    for orientation, transpose in STORED.items():
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        assert_is_five(app, saved(UPRIGHT.transpose(transpose), kind, exif=exif.tobytes()))


def test_every_ordinary_kind_of_file_gives_the_same_person(app, members):
    deep = Image.fromarray(np.asarray(UPRIGHT.convert("L")).astype(np.uint16) * 257)
    kinds = [("RGB", "WEBP"), ("RGB", "BMP"), ("L", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG")]
    kinds += [("LA", "PNG"), ("L", "GIF"), ("CMYK", "TIFF")]
    for mode, kind in kinds:
        assert_is_five(app, saved(UPRIGHT.convert(mode), kind))
    for kind in ("PNG", "TIFF"):
        assert_is_five(app, saved(deep, kind))


def test_48_megapixels_are_reported_in_their_own_pixels(app, members):
    assert_is_five(app, saved(UPRIGHT.resize((8000, 6000)), "JPEG"), scale=12.5)


def test_a_large_transparent_photo_is_turned_and_read_in_strips(app, members):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    large = UPRIGHT.convert("LA").resize((3200, 2400)).transpose(STORED[6])
    assert_is_five(app, saved(large, "PNG", exif=exif, compress_level=0), scale=5)


def test_a_tight_crop_with_the_wrong_extension(app, members, tmp_path):
    [face] = app.identify(saved(UPRIGHT, "PNG"))
    x, y, width, height = face.box
    UPRIGHT.crop((x + 8, y + 25, x + width - 8, y + height - 8)).save(tmp_path / "face.txt", "PNG")
    assert [found.name for found in app.identify(tmp_path / "face.txt")] == ["Five"]


@pytest.mark.filterwarnings("ignore:Image size")
def test_bad_files_say_what_is_wrong(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(201_000_000)
    cases = {
        "not a photo": io.BytesIO(b"hello"),
        "damaged": io.BytesIO(saved(UPRIGHT, "JPEG").getvalue()[:3000]),
        "No such file": tmp_path / "missing.jpg",
        "Is a directory": tmp_path,
        "200 MB": tmp_path / "huge.jpg",
        "120 megapixels": saved(Image.new("1", (12_000, 11_000)), "PNG"),
        "a PNG may have 52 megapixels": saved(Image.new("1", (11_000, 10_800)), "PNG"),
        "65,535 pixels long": saved(Image.new("1", (1, 100_000)), "PNG"),
    }
    for message, file in cases.items():
        with pytest.raises(PhotoError, match=message):
            read_photo(file)


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (5000, 2), (20, 20)])
def test_odd_sizes_hold_no_face(app, size):
    assert app.identify(saved(Image.new("RGB", size, "grey"), "PNG")) == []


@pytest.mark.filterwarnings("ignore")
@settings(suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]),
    st.dictionaries(st.integers(0, 250), st.integers(0, 255)),
)
def test_damage_never_escapes_as_another_error(kind, damage):
    content = bytearray(saved(UPRIGHT.resize((64, 48)), kind).getvalue())
    for position, value in damage.items():
        content[position % len(content)] = value
    try:
        assert read_photo(io.BytesIO(content)).frame.luma.ndim == 2
    except PhotoError as error:
        assert str(error)
