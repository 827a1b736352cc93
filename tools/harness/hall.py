"""A real daemon at a check-in point, and simulated people who do as it asks."""

import time

from edgeface import Config
from edgeface.access.prompt import Step
from edgeface.events import Event
from tools.harness.crowd import SteppedCamera, Walker, draw
from tools.harness.stage import Running

_FRAME_S = 0.1
_PATIENCE_S = 5  # With nothing asked of them.


class Hall:
    """Its time passes only in `wait`. It stands for a screen too, so that cues are given."""

    def __init__(self, config: Config) -> None:
        self.camera, self.walkers = SteppedCamera(), list[Walker]()
        self.running = Running(config, self.camera)
        self.station, self.stop = self.running.daemon.main, self.running.stop
        self.emitted: list[Event] = []
        self.running.daemon.outputs.add_sink(lambda entry: self.emitted.append(entry.event))

    def see(self, *walkers: Walker) -> "Hall":
        self.walkers = list(walkers)
        return self

    def wait(self, seconds: float = _FRAME_S) -> "Hall":
        """A walker with no name never turns."""
        for _ in range(round(seconds / _FRAME_S)):
            for walker in filter(lambda walker: walker.name, self.walkers[:1]):
                walker.degrees = walker.follower.follow(
                    self.station.state.prompt, self.camera.now_s()
                )
            self.station.view.kiosk_called()
            self.camera.show(draw(self.walkers))
        return self

    def until_decided(self) -> "Hall":
        """Until the next result: an entry, a repeat or a refusal."""
        earlier, asked_s = self.station.state.prompt.round, self.camera.now_s()
        while self.camera.now_s() - asked_s < _PATIENCE_S:
            prompt = self.wait().station.state.prompt
            if prompt.step not in (Step.IDLE, Step.GRANTED, Step.DENIED):
                asked_s = self.camera.now_s()
            elif prompt.step != Step.IDLE and prompt.round != earlier:
                return self
        raise TimeoutError(f"Nothing was decided: {self.station.state.prompt}")

    def cpu_s(self) -> float:
        """Of the station's thread."""
        return time.clock_gettime(time.pthread_getcpuclockid(self.running.thread.ident or 0))

    def card(self, number: str) -> "Hall":
        assert self.station.door
        self.station.door.present_card(number)
        return self.until_decided()

    @property
    def log(self) -> list[str]:
        kinds = "checked_in", "checked_out", "granted", "denied"
        return [f"{e.name} {e.type} {e.reason}" for e in self.emitted if e.type in kinds]
