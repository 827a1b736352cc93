"""A throwaway gallery and a scene for the real daemon to watch."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from edgeface.api import Edgeface
from edgeface.config import Config, WebConfig
from edgeface.demo.scene import Appearance, Scene, photo_path

# ORL's subjects are anonymous, so the members go by their numbers there.
MEMBERS = {"Member 5": 5, "Member 6": 6, "Member 10": 10}
_STRANGER = 11
_ENROLLED_PHOTOS = (1, 2, 3, 4, 5)
_UNSEEN_PHOTO = 6


def demo_scene(real_time: bool = False) -> Scene:
    """In real time, the scene goes round for ever."""
    subjects = [5, _STRANGER, 6, 10]
    cast = [
        Appearance(subject, _UNSEEN_PHOTO, start_s=1 + 7 * turn, end_s=5.5 + 7 * turn)
        for turn, subject in enumerate(subjects)
    ]
    return Scene(cast, length_s=7 * len(subjects) + 1, real_time=real_time)


@contextlib.contextmanager
def demo_config(own: Config, web: WebConfig | None = None) -> Iterator[Config]:
    """Takes only the broker from the user's config: their gallery and their pins stay untouched."""
    mqtt = own.mqtt.changed(command_key_file=None, site_key_file=None, home_assistant=False)
    with tempfile.TemporaryDirectory(prefix="edgeface-demo-") as folder:
        config = Config(device="demo", data_dir=Path(folder), mqtt=mqtt, web=web)
        with Edgeface(config) as app:
            for name, subject in MEMBERS.items():
                for number in _ENROLLED_PHOTOS:
                    app.enroll(name, photo_path(subject, number))
        yield config
