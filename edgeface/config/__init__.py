"""The settings, a module to a section. Every key has a safe default, so the file is optional."""

from edgeface.config.camera import CameraConfig
from edgeface.config.checkin import CheckinConfig, TimesheetsConfig
from edgeface.config.door import DoorConfig
from edgeface.config.file import decode_text, load_config, read_secret, read_text, read_toml
from edgeface.config.journal import JournalConfig
from edgeface.config.mqtt import MqttConfig
from edgeface.config.recognition import RecognitionConfig
from edgeface.config.root import Config, StationConfig
from edgeface.config.section import PlainWord
from edgeface.config.web import WebConfig

__all__ = [
    "CameraConfig",
    "CheckinConfig",
    "Config",
    "DoorConfig",
    "JournalConfig",
    "MqttConfig",
    "PlainWord",
    "RecognitionConfig",
    "StationConfig",
    "TimesheetsConfig",
    "WebConfig",
    "decode_text",
    "load_config",
    "read_secret",
    "read_text",
    "read_toml",
]
