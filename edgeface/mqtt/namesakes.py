"""Notices another daemon that publishes under this station's name."""

import math
import secrets
import time

from edgeface.config import Config
from edgeface.faults import Faults
from edgeface.mqtt.link import Feature, Link
from edgeface.mqtt.topics import FRESH_S, Message, Topics

ASK_EVERY_S = 10.0


class Namesakes(Feature):
    """Each daemon says a random word as it connects. One that hears another's goes on saying its own."""

    def __init__(self, config: Config, link: Link, faults: Faults) -> None:
        self._device, self._topics = config.device, Topics(config)
        self._link = link
        self._faults = faults
        self._word = secrets.token_hex(8).encode()
        self._said_s = self._heard_s = -math.inf
        self.subscriptions = [self._topics.instance]

    def connected(self) -> None:
        self._say(time.monotonic())

    def received(self, message: Message) -> None:
        is_news = message.topic == self._topics.instance and not message.retain
        if is_news and message.payload != self._word:
            if self._heard_s == -math.inf:
                self._said_s = -math.inf
            self._heard_s = time.monotonic()
            self._faults.report(
                "broker",
                f'Another daemon also publishes as "{self._device}", so their events and status '
                "are mixed up. Give each its own `device`.",
                "namesake",
            )

    def tick(self, now_s: float) -> None:
        if self._heard_s == -math.inf:
            return
        if now_s - self._heard_s > 2.5 * ASK_EVERY_S:
            self._heard_s = -math.inf
            self._link.repeat_status()  # The other left `offline` behind.
            self._faults.clear("broker", "namesake")
        elif now_s - self._said_s >= ASK_EVERY_S:
            self._say(now_s)

    def _say(self, now_s: float) -> None:
        self._said_s = now_s
        self._link.send(Message(self._topics.instance, self._word, expiry_s=FRESH_S))
