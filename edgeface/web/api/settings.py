"""Settings: checked, run on trial, then kept in the config file or undone."""

from typing import Annotated, Any

import msgspec

from edgeface.admin.settings import plan_edit, shown_values
from edgeface.config import Config
from edgeface.config.file import parse_config
from edgeface.errors import ConflictError, EdgefaceError
from edgeface.runtime.supervisor import Supervisor
from edgeface.store.doors import Doors
from edgeface.web.context import Context
from edgeface.web.routing import Routes

routes = Routes("Settings")

Changes = Annotated[
    dict[str, Any],
    msgspec.Meta(description="Keys of `values`, and perhaps `was`. Null is the default value."),
]


class TrialJson(msgspec.Struct):
    """New settings that run now, and are undone unless they are kept in time."""

    id: str
    seconds_left: int
    changes: dict[str, tuple[Any, Any]]


class Settings(msgspec.Struct):
    """A password shows only as true or false. `read_only` and `undone` say why, if they are so."""

    values: dict[str, Any]
    overridden: list[str]  # By the command line.
    read_only: str | None
    trial: TrialJson | None
    undone: str | None
    restarting: bool


class Approval(msgspec.Struct, forbid_unknown_fields=True):
    """The trial's id, so that nobody keeps settings that they have not seen."""

    trial: str


@routes("GET", "/settings", at_a_station=True)
def show(context: Context) -> Settings:
    """Read the settings that can be changed here."""
    supervisor, station = context.supervisor, _station(context)
    if supervisor is None:
        why = "edgeface was started without a config file, so it has nowhere to save settings."
        return Settings(shown_values(context.config, station), [], why, None, None, False)
    config = _in_the_file(supervisor, station)
    values, running = (shown_values(c, station) for c in (config, supervisor.override(config)))
    why_not = f"edgeface may not write in the folder of {supervisor.file}."
    return Settings(
        values,
        [key for key in values if values[key] != running[key]],
        None if supervisor.can_save else why_not,
        trial_of(context),
        supervisor.undone,
        supervisor.running is not supervisor.config,
    )


@routes("PATCH", "/settings", at_a_station=True)
def change(context: Context, body: Changes) -> Settings:
    """Check new settings, and restart with them for a trial of 3 minutes."""
    supervisor, station, was = _supervisor(context), _station(context), body.pop("was", {})
    if not isinstance(was, dict):
        raise EdgefaceError("was must hold the values that the settings had.")
    with supervisor.lock:
        now = show(context)
        if now.read_only:
            raise EdgefaceError(now.read_only)
        if stale := [key for key, value in was.items() if now.values.get(key) != value]:
            raise ConflictError(
                f"Someone has changed {', '.join(stale)} meanwhile. Nothing was saved."
            )
        edit = plan_edit(_in_the_file(supervisor, station), station, body)
        if not edit.shown:
            raise EdgefaceError("Nothing was changed.")
        supervisor.begin(edit, lambda config: _check(context, config))
        context.admin.note_if_possible("settings.try", edit.shown)
        return show(context)


@routes("POST", "/settings/keep")
def keep(context: Context, body: Approval) -> Settings:
    """Write the settings that are on trial to the config file."""
    supervisor = _supervisor(context)
    if supervisor.running is not supervisor.config:
        raise ConflictError("edgeface is still starting with these settings. Wait a moment.")
    context.admin.note_if_possible("settings.keep", supervisor.keep(body.trial).changes)
    return show(context)


@routes("DELETE", "/settings/trial")
def undo(context: Context) -> Settings:
    """Go back to the settings from before the trial, or dismiss the word of one that failed."""
    supervisor = _supervisor(context)
    if supervisor.undo():
        context.admin.note_if_possible("settings.undo")
    supervisor.undone = None
    return show(context)


def trial_of(context: Context) -> TrialJson | None:
    trial = context.supervisor.trial if context.supervisor else None
    return TrialJson(trial.id, trial.seconds_left, trial.changes) if trial else None


def _supervisor(context: Context) -> Supervisor:
    if context.supervisor is None:
        raise EdgefaceError(show(context).read_only)
    return context.supervisor


def _station(context: Context) -> str | None:
    return None if context.station.name == context.config.device else context.station.name


def _in_the_file(supervisor: Supervisor, station: str | None) -> Config:
    try:
        config = parse_config(supervisor.text(), supervisor.file)
    except EdgefaceError as error:
        raise EdgefaceError(f"The config file must be mended first: {error}") from error
    if station and station not in config.stations:
        raise ConflictError(f'The config file no longer has the station "{station}".')
    return config


def _check(context: Context, config: Config) -> None:
    """What can be known without starting."""
    is_renamed = config.device.casefold() != context.config.device.casefold()
    if is_renamed and Doors(context.database).named(config.device):
        raise ConflictError(f'Another door of the site is called "{config.device}".')
    if config.mqtt.url and config.mqtt != context.config.mqtt:
        from edgeface.mqtt.check import check_broker

        check_broker(config, context.database)
