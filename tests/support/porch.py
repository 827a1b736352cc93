"""A real terminal and real visits, stepped by hand, with figures in place of pictures."""

import random
from concurrent.futures import Future
from datetime import datetime
from types import SimpleNamespace

import numpy as np
from msgspec.structs import replace

from edgeface.access import challenge, rules, terminal
from edgeface.access.policy import Member
from edgeface.access.prompt import Step
from edgeface.admin.actor import DAEMON
from edgeface.admin.service import Admin
from edgeface.config import Config, DoorConfig
from edgeface.faults import Faults
from edgeface.identity.index import Match
from edgeface.identity.visits import Visits
from edgeface.vision.geometry import Placement
from edgeface.vision.liveness import Turn
from tools.harness.members import Follower

NOON = datetime(2027, 1, 4, 12)
PICTURE = np.zeros((480, 640), np.uint8)


class Figure:
    """A and B are members. It obeys prompts that name it, unless `yaw` is set to a function of time."""

    def __init__(self, who, span=60, x=320, yaw=None, is_flat=False, **follower):
        self.who, self.span, self.x, self.yaw, self.is_flat = who, span, x, yaw, is_flat
        self.follower = Follower(random.Random(who), **follower)


class DepthOfFigures:
    """Stands for the measuring of parallax."""

    def __init__(self):
        self._first = None

    def step(self, probe):
        self._first = self._first or probe
        swing = probe.face.yaw_deg - self._first.face.yaw_deg
        if abs(swing) >= 10 and not probe.figure.is_flat:
            return Turn(1 if swing > 0 else -1, [self._first, probe])
        return None


class Porch:
    is_live = False
    can_confirm = False

    def __init__(self, database, patch, has_sface=True, has_screen=True, **door):
        patch.setattr(challenge, "Parallax", DepthOfFigures)
        patch.setattr(terminal, "NoWiring", lambda: self)
        patch.setattr(terminal.Terminal, "_check_pin", lambda _, *pair: self._check_pin(*pair))
        patch.setattr(terminal.Clock, "local_time", lambda _: self.time)
        patch.setattr(rules, "Member", lambda who, groups: Member(replace(who, samples=1), groups))
        config = Config(data_dir=database.folder, door=DoorConfig(held_open_s=10, **door))
        self.admin = Admin(config, database, DAEMON)
        self.ids = {name: self.admin.people.add(name).id for name in "AB"}
        self.has_sface, self.has_screen, self.time, self.tick = has_sface, has_screen, NOON, 0
        self.is_pressed = self.is_open = self.is_relay_broken = self.is_frozen = False
        self.figures, self.events, self.pulses, self.signals, self.prompts = [], [], [], [], []
        self.slow_checks = None  # As a list, it collects checks instead of answering them.
        self.faults, self._tracks = Faults(None), {}
        self.door = terminal.Terminal(
            config, config.door, self, self, database, self._emit, self.faults,
            lambda command: command(self.now_s()), lambda: self.has_screen,
        )  # fmt: skip
        self.visits = Visits(self, lambda *_, **__: None, 1.5, False, self.door.access.leaving)

    # The camera's clock, the recogniser, the hasher, the pins and the log.

    def now_s(self):
        return self.tick / 10

    def attempt(self, probe, *_):
        person = self.ids.get(probe.figure.who)
        return Match(person, 0.9, "sface", None if person else "no_match")

    prove = attempt

    def _check_pin(self, pin, stored):
        check = Future()
        if self.slow_checks is None:
            check.set_result(pin == stored)
        else:
            self.slow_checks.append(lambda: check.set_result(pin == stored))
        return check

    def pulse(self, seconds):
        self.pulses += [] if self.is_relay_broken else [self.now_s()]
        return not self.is_relay_broken

    def read(self):
        return self.is_pressed, self.is_open

    def show(self, *levels):
        if levels != (self.signals[-1][1:] if self.signals else (False, False)):
            self.signals.append((self.now_s(), *levels))

    def _emit(self, type, reason=None, person=None, **_):
        self.events.append((self.now_s(), type, self.name_of(person), reason))

    # What a test does.

    def name_of(self, person):
        return next((name for name, own in self.ids.items() if own == person), None)

    @property
    def prompt(self):
        return self.door.prompt

    @property
    def log(self):
        return [f"{name or '-'} {reason or type}" for _, type, name, reason in self.events]

    def see(self, *figures):
        self.figures = list(figures)
        return self.wait()

    def wait(self, seconds=0.1):
        for _ in range(round(seconds * 10)):
            self.tick += 1
            probes = {
                self._tracks.setdefault(f, len(self._tracks)): self._probe(f) for f in self.figures
            }
            self.visits.step(probes, self.now_s())
            self.door.step(self.visits.open, self.now_s(), not self.is_frozen)
            self.prompts.append(self.prompt)
        return self

    def until(self, *steps):
        for _ in range(300):
            if self.wait().prompt.step in steps:
                return self
        raise AssertionError(f"No {steps} came: {self.log}, {self.prompt}")

    def decided(self):
        return self.until(Step.GRANTED, Step.DENIED)

    def type(self, digits, *keys):
        for key in (*digits, *keys):
            self.door.press(key)
        return self.wait()

    def enter(self, digits):
        return self.type(digits, "enter")

    def card(self, number):
        self.door.present_card(number)
        return self.wait()

    def set(self, **levels):
        vars(self).update(levels)
        return self.wait(0.2)

    def change(self, name, **values):
        self.admin.people.save(self.door.rules.people.get(name), values)
        return self

    def _probe(self, figure):
        now_s, prompt = self.now_s(), self.prompt
        if figure.yaw:
            yaw = figure.yaw(now_s)
        elif self.name_of(prompt.person) == figure.who:
            yaw = figure.follower.follow(prompt, now_s)
        else:
            yaw = figure.follower.obey(None, now_s)
        place = Placement(complex(figure.x, 200), complex(figure.span))
        return SimpleNamespace(
            figure=figure, flaw=None, quality=figure.span,
            signature=np.eye(26)[ord(figure.who) - ord("A")],
            face=SimpleNamespace(place=place, yaw_deg=yaw, pitch_deg=0),
            frame=SimpleNamespace(time_s=now_s, given=PICTURE),
        )  # fmt: skip
