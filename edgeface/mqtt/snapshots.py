"""A picture of the face at each verdict. It goes out first, so that it is there when the event is."""

from collections import deque

import cv2
import msgspec

from edgeface.arrays import Picture
from edgeface.events import Event
from edgeface.mqtt.topics import FRESH_S, Message, Topics

_MOST_HELD = 16  # As many faces as one frame may have.


class Snapshots:
    """The station only drops pictures off. The link's thread pays for encoding them."""

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._held: deque[tuple[str, Picture]] = deque(maxlen=_MOST_HELD)

    def hold(self, visit_id: str, picture: Picture) -> None:
        self._held.append((visit_id, picture))

    def messages_before(self, event: Event) -> list[Message]:
        """For an event that is still fresh."""
        if event.type not in ("identified", "unknown"):
            return []
        # They are in the order of their events, so earlier ones are stale.
        while any(visit_id == event.visit for visit_id, _ in self._held.copy()):
            visit_id, picture = self._held.popleft()
            if visit_id == event.visit:
                jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
                label = msgspec.json.encode({"visit": visit_id})
                return [
                    Message(self._topics.snapshot, jpeg, expiry_s=FRESH_S, visit=visit_id),
                    Message(self._topics.snapshot_visit, label, expiry_s=FRESH_S),
                ]
        return []
