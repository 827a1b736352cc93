"""The command line without a new process for each command."""

import contextlib
import io
import json
import shlex
from dataclasses import dataclass
from unittest import mock

from edgeface.cli import main


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run(line, stdin="", status=0):
    out, err = io.StringIO(), io.StringIO()
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch("sys.stdin", io.StringIO(stdin)),
        mock.patch("edgeface.cli.console.set_up"),
    ):
        done = Done(main(shlex.split(line)), out.getvalue(), err.getvalue())
    assert done.status == status, done
    return done
