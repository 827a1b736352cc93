"""Every topic, with how it is sent. All are QoS 1."""

from dataclasses import dataclass

from edgeface.events import Event

FRESH_S = 5
LEAST_KEY_CHARACTERS = 16  # Of the keys for commands and for a site.


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    retain: bool = False
    expiry_s: int | None = None


class Topics:
    def __init__(self, device: str) -> None:
        base = f"edgeface/{device}"
        self.event = f"{base}/event"
        self.backlog = f"{base}/backlog"
        self.status = f"{base}/status"
        self.command = f"{base}/command"
        self.reply = f"{base}/reply"
        self.snapshot = f"{base}/snapshot"
        self.health = f"{base}/state/health"
        self.presence = f"{base}/state/presence"
        self.last_person = f"{base}/state/last_person"
        self._last_seen = f"{base}/state/last_seen"
        self.discovery = f"homeassistant/device/edgeface-{device}/config"
        self.home_assistant_status = "homeassistant/status"

    def last_seen(self, person_id: str) -> str:
        return f"{self._last_seen}/{person_id}"

    def status_message(self, online: bool) -> Message:
        return Message(self.status, b"online" if online else b"offline", retain=True)

    def event_message(self, event: Event, age_s: float) -> Message:
        """Expiry counts whole seconds, so an event with less than one left is already late."""
        remaining_s = int(max(FRESH_S - age_s, 0))
        if remaining_s:
            return Message(self.event, event.to_json(), expiry_s=remaining_s)
        return Message(self.backlog, event.to_json())
