"""Every topic, with how it is sent. All are QoS 1, where the broker allows."""

from dataclasses import dataclass

from edgeface.config import Config
from edgeface.events import Event

FRESH_S = 5
LEAST_KEY_CHARACTERS = 16  # Of the keys for commands and for a site.


@dataclass(frozen=True)
class Message:
    """One that expires is never left to wait for a subscriber who is away."""

    topic: str
    payload: bytes
    retain: bool = False
    expiry_s: int | None = None
    visit: str | None = None  # Sent as a user property.


class Topics:
    """One station's."""

    def __init__(self, config: Config) -> None:
        base, home = f"{config.mqtt.topic_prefix}/{config.device}", config.mqtt.discovery_prefix
        self.event = f"{base}/event"
        self.backlog = f"{base}/backlog"
        self.status = f"{base}/status"
        self.instance = f"{base}/instance"
        self.command = f"{base}/command"
        self.reply = f"{base}/reply"
        self.snapshot = f"{base}/snapshot"
        self.snapshot_visit = f"{base}/snapshot/visit"
        self.discovery = f"{home}/device/edgeface-{config.device}/config"
        self.home_assistant_status = f"{home}/status"
        self._base = base

    def state(self, name: str) -> str:
        return f"{self._base}/state/{name}"

    def last_seen(self, person_id: str) -> str:
        return self.state(f"last_seen/{person_id}")

    def status_message(self, online: bool) -> Message:
        return Message(self.status, b"online" if online else b"offline", retain=True)

    def event_message(self, event: Event, age_s: float) -> Message:
        """Expiry counts whole seconds, so an event with less than one left is already late."""
        remaining_s = int(max(FRESH_S - age_s, 0))
        if remaining_s:
            return Message(self.event, event.to_json(), expiry_s=remaining_s)
        return Message(self.backlog, event.to_json())
