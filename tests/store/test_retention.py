from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import msgspec

from edgeface.events import new_event, timestamp
from edgeface.store.history import EventFilter, History
from edgeface.store.retention import Retention

NOW = datetime(2030, 6, 1, tzinfo=UTC)


def write(database, *days_ago, unsent=False):
    times = (timestamp(NOW - timedelta(days=days)) for days in days_ago)
    events = [msgspec.structs.replace(new_event("d", "test"), time=time) for time in times]
    History(database).append(events, unsent)


def prune(database, now, is_trusted=False, most=1000, publishing=("d",)):
    """Returns the ages in days of what is left."""
    retention = Retention(database, SimpleNamespace(keep_days=90, most_events=most))
    retention.prune(retention.believed_time(now, is_trusted), publishing)
    left = History(database).written_after(EventFilter(), 0)
    return [(NOW - datetime.fromisoformat(event.time)).days for _, event in left]


def test_old_events_are_pruned_but_never_unsent_ones(database):
    write(database, 200, unsent=True)
    write(database, 100, 5, 4, 3, 2, 1)
    assert prune(database, NOW) == [200, 5, 4, 3, 2, 1]
    assert prune(database, NOW, most=3) == [200, 3, 2, 1]


def test_what_a_renamed_device_never_sent_is_pruned_like_the_rest(database):
    write(database, 200, 1, unsent=True)
    assert prune(database, NOW, publishing=["the new name"]) == [1]


def test_a_leap_into_the_future_does_not_empty_the_journal(database):
    write(database, 89, 50, 1)
    prune(database, NOW)
    assert [prune(database, NOW + timedelta(days=9000)) for _ in range(5)][-2:] == [
        [89, 50, 1],
        [50, 1],
    ]
    assert prune(database, NOW) == [50, 1]


def test_a_clock_that_is_vouched_for_is_followed_at_once(database):
    write(database, 50, 1)
    prune(database, NOW)
    assert prune(database, NOW + timedelta(days=60), is_trusted=True) == [1]


def test_events_dated_by_a_wrong_clock_last_as_long_as_their_neighbours(database):
    in_1970, in_2099 = 22_000, -25_000
    write(database, in_1970, in_2099, 100, in_1970, in_2099, 10)
    assert prune(database, datetime(1970, 1, 2, tzinfo=UTC))[:3] == [in_1970, in_2099, 100]
    assert prune(database, NOW) == [in_1970, in_2099, 10]
