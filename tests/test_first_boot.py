"""What a new board meets, as far as it needs no systemd. `tools.boot` has the rest."""

import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from edgeface import EdgefaceError, load_config
from edgeface.config import DoorConfig, WebConfig, file
from edgeface.hardware import relay
from tools.harness.waiting import eventually, is_listening


@pytest.mark.parametrize(
    ("labels", "chip"),
    [
        ({0: "pinctrl-bcm2711", 1: "raspberrypi-exp-gpio"}, 0),
        ({0: "gpio-brcmstb@107d508500", 4: "pinctrl-rp1"}, 4),
        ({10: None, 11: "gpio-brcmstb@107d508500", 15: "pinctrl-rp1"}, 15),
        ({}, None),
    ],
)
def test_the_pins_chip_is_found_by_its_label(labels, chip, tmp_path, monkeypatch):
    def open_chip(number):
        if labels[number] is None:
            raise PermissionError
        return number

    lgpio = SimpleNamespace(
        error=PermissionError,
        gpiochip_open=open_chip,
        gpiochip_close=lambda _: None,
        gpio_get_chip_info=lambda number: [0, 54, f"gpiochip{number}", labels[number]],
    )
    monkeypatch.setitem(sys.modules, "lgpio", lgpio)
    monkeypatch.setattr(relay, "CHIPS", tmp_path)
    for number in labels:
        (tmp_path / f"gpiochip{number}").touch()
    assert relay.header_chip() == chip


def test_a_user_who_cannot_see_the_services_config_is_told_to_use_sudo(monkeypatch):
    def refuse():
        raise PermissionError

    monkeypatch.setattr(file, "SYSTEM_FILE", SimpleNamespace(exists=refuse))
    monkeypatch.delenv("EDGEFACE_CONFIG")
    assert load_config().data_dir.name == "data"  # They chose a gallery of their own.
    monkeypatch.delenv("EDGEFACE_DATA_DIR")
    with pytest.raises(EdgefaceError) as refusal:
        load_config()
    assert "sudo" in refusal.value.for_terminal()


def test_any_file_in_secrets_is_taken_from_systemd(tmp_path, monkeypatch):
    (tmp_path / "secrets_web.key").touch()
    (tmp_path / "c.toml").write_text('[web]\nkey_file = "secrets/web.key"\ncert_file = "web.key"')
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    web = load_config(tmp_path / "c.toml").web
    assert (web.key_file, web.cert_file) == (
        tmp_path / "secrets_web.key",
        Path(tmp_path, "web.key"),
    )


def test_a_door_runs_on_and_serves_once_its_address_is_free(config, start_daemon):
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        port = taken.getsockname()[1]
        config = config.changed(web=WebConfig(f"127.0.0.1:{port}"))
        with pytest.raises(EdgefaceError, match="Cannot serve"):
            start_daemon(config)
        running = start_daemon(config.changed(door=DoorConfig()))
        eventually(lambda: "web" in running.daemon.main.faults.active)
    eventually(lambda: "web" not in running.daemon.main.faults.active)
    assert is_listening(port)
