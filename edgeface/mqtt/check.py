"""Tries the broker as the daemon would use it, for `doctor` and the settings page."""

import secrets
import time
from contextlib import closing

from edgeface.config import Config
from edgeface.events import new_event
from edgeface.mqtt.broker import Broker, BrokerError
from edgeface.mqtt.connection import connect
from edgeface.mqtt.discovery import MOST_PERSON_SENSORS, names_that_fit
from edgeface.mqtt.topics import FRESH_S, Topics
from edgeface.store.database import Database
from edgeface.store.people import People


def check_broker(config: Config, database: Database) -> list[str]:
    """Returns its shortcomings. Raises EdgefaceError if it does not take events."""
    broker, topics = Broker(config.mqtt), Topics(config)
    # Only a real publish shows whether the ACL allows it.
    messages = [topics.event_message(new_event(config.device, "test"), age) for age in (0, FRESH_S)]
    with closing(connect(broker, f"edgeface-doctor-{secrets.token_hex(4)}", will=None)) as link:
        waiting = {link.publish(message): message.topic for message in messages}
        deadline_s = time.monotonic() + FRESH_S
        while waiting:
            if time.monotonic() > deadline_s:
                raise BrokerError(f"{broker} does not answer.")
            for number, refusal in link.exchange(0.1)[0]:
                topic = waiting.pop(number)
                if refusal:
                    raise BrokerError(
                        f"{broker} denied publishing to {topic}: {refusal}. Check its ACL."
                    )
    shortcomings = link.limits.shortcomings()
    names = People(database).earliest(MOST_PERSON_SENSORS) if config.mqtt.home_assistant else {}
    if (count := len(names_that_fit(config, names, link.limits))) < len(names):
        shortcomings.append(
            f"It takes packets of {link.limits.packet_bytes:,} bytes, so only {count} "
            f"of {len(names)} people get a sensor in Home Assistant."
        )
    return shortcomings
