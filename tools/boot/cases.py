"""The cases, in order: each goes on with the machine as the last one left it."""

import time
from collections.abc import Callable

from tools.boot.door import ERASED, FACES, MEMBER, PINS, PYTHON, SETTINGS, STATE, SUSPENDED, Door
from tools.boot.machine import soon

_OLD_PEOPLE = {"Member": False, "Suspended": False, "Erased": False}
_PEOPLE = {"Member": False, "Suspended": True}
INSIDE = "/source/tools/boot/inside"
_NO_CAMERA = 'source = "/dev/video7"'


class NotHereError(Exception):
    """This root cannot show the case."""


def install_the_old_version_and_enrol(door: Door) -> None:
    door.machine.run("/old/install.sh")
    for name, subject in zip(_OLD_PEOPLE, (MEMBER, SUSPENDED, ERASED), strict=True):
        door.machine.run(f"edgeface enroll {name} {FACES}/s{subject}-[1-5].png")
    door.configure(_NO_CAMERA, door="")
    door.machine.run("edgeface backup /root/old.edgeface; systemctl restart edgeface")
    assert door.people() == _OLD_PEOPLE and door.data_format() == "1"


def _is_left_as_it_was(door: Door) -> bool:
    is_active = door.machine.service("ActiveState") == "active"
    is_old = "0.2.0" in door.machine.run("edgeface --version")
    return is_active and is_old and door.data_format() == "1" and door.people() == _OLD_PEOPLE


def a_wrong_config_stops_the_upgrade(door: Door) -> None:
    process = door.machine.service("MainPID")
    door.configure(_NO_CAMERA, door="unlock_seconds = 3")
    assert "no key door.unlock_seconds" in door.machine.refused("/new/install.sh --yes")
    door.configure(_NO_CAMERA, door="")
    assert _is_left_as_it_was(door) and door.machine.service("MainPID") == process


def the_installer_says_who_would_lose_access(door: Door) -> None:
    said = door.machine.refused("/new/install.sh")
    assert "3 would lose access: Erased, Member, Suspended" in said and "cued = false" in said
    assert _is_left_as_it_was(door)


def a_new_version_that_does_not_stay_up_is_taken_back(door: Door) -> None:
    door.add_to_unit("ExecStartPost=/bin/sh -c 'edgeface --version | grep -F 0.2.0'")
    assert "The old one is back" in door.machine.refused("/new/install.sh --yes")
    door.add_to_unit("")
    assert "damaged" not in door.machine.run("edgeface models list")
    assert _is_left_as_it_was(door) and "ledger" not in door.machine.run(f"ls -A {STATE}")


def upgrade(door: Door) -> None:
    door.add_to_unit("")
    door.machine.run("/new/install.sh --yes")
    assert door.people() == _OLD_PEOPLE and door.data_format() == "2"
    assert ".scratch" not in door.machine.run(f"ls -A {STATE}")
    assert door.fetch("http://127.0.0.1:8080/") == "200"


def the_pins_are_found_on_chip_15_and_a_member_gets_in(door: Door) -> None:
    door.machine.run(
        f"""cp {INSIDE}/lgpio.py /usr/lib/python3/dist-packages
        touch /dev/gpiochip11 /dev/gpiochip15 /run/visitor
        install -d -m 777 /dev/shm/pins; install -m 666 /dev/null /dev/shm/pins/17
        echo RemoveIPC=no >> /etc/systemd/logind.conf
        systemd-run --quiet --unit camera {PYTHON} {INSIDE}/camera.py"""
    )
    door.configure()
    door.restart("Running.")
    assert door.admits(MEMBER)


def a_restore_under_sudo_gives_no_access_back(door: Door) -> None:
    door.machine.run("edgeface people set Suspended --suspend; edgeface people remove Erased --yes")
    door.machine.run(f"systemctl stop edgeface; rm {STATE}/edgeface.db*")
    door.machine.run("edgeface restore /root/old.edgeface --yes; edgeface repair --dismiss")
    assert not door.machine.run(f"find {STATE} ! -user edgeface")
    door.restart("Running.")
    assert door.people() == _PEOPLE and door.admits(MEMBER)
    assert not door.admits(SUSPENDED) and not door.admits(ERASED)
    assert not [f for f in door.machine.records("doctor") if f["status"] == "failed"]


def without_sudo_commands_say_so(door: Door) -> None:
    door.machine.run("useradd --create-home owner")
    for command in ("backup /tmp/b", f"enroll Ten {FACES}/s10-1.png"):
        assert "sudo" in door.machine.refused(f"runuser -l owner -c 'edgeface {command}'")
    door.machine.run("runuser -l owner -c 'edgeface demo'")


def a_tls_key_may_lie_in_secrets(door: Door) -> None:
    door.machine.run(
        f"""cd {SETTINGS}; umask 077
        openssl req -x509 -newkey ed25519 -nodes -subj /CN=porch -keyout secrets/key -out secrets/cert"""
    )
    door.configure(
        web='listen = "0.0.0.0:8443"\ncert_file = "secrets/cert"\nkey_file = "secrets/key"'
    )
    door.restart()
    assert door.fetch("https://127.0.0.1:8443/admin") == "200"


def stopping_is_quiet_and_an_abort_ends_the_pulse(door: Door) -> None:
    door.configure(door=PINS + "unlock_s = 60")
    door.restart()
    door.machine.run("systemctl stop edgeface")
    assert "relay" not in door.said()
    # In place of `door lock`, so that only the relay's process can end the pulse.
    door.add_to_unit("ExecStopPost=\nExecStopPost=/bin/sleep 2\nWatchdogSec=5")
    door.restart()
    door.press_exit()
    assert door.relay().endswith("1")
    door.machine.run(f"kill -STOP {door.machine.service('MainPID')}; sleep 7")
    door.machine.run("systemctl stop edgeface")
    door.add_to_unit("")
    assert "Watchdog timeout" in door.said() and door.relay().endswith("0")


def an_address_that_cannot_be_bound_stops_nothing_else(door: Door) -> None:
    door.configure(web='listen = ["10.9.8.7:8443", "127.0.0.1:80", "127.0.0.1:8080"]')
    door.restart()
    door.press_exit()
    assert (
        "Cannot serve on 10.9.8.7" in door.said() and door.fetch("http://127.0.0.1:8080/") == "200"
    )
    door.machine.run("ip address add 10.9.8.7/32 dev lo")
    soon(lambda: "https://10.9.8.7:8443" in door.said())


def _open_files_and_lines_over_a_while(door: Door) -> None:
    door.restart()
    count = f"ls /proc/{door.machine.service('MainPID')}/fd | wc -l"
    time.sleep(10)
    files, lines = int(door.machine.run(count)), len(door.said().splitlines())
    time.sleep(25)
    assert int(door.machine.run(count)) <= files + 1 and len(door.said().splitlines()) == lines


def a_dead_camera_is_logged_once(door: Door) -> None:
    door.configure(_NO_CAMERA)
    _open_files_and_lines_over_a_while(door)
    assert "/dev/video7" in door.said()


def a_missing_pi_camera_leaks_nothing(door: Door) -> None:
    if door.machine.attempt("test -e /opt/picamera2").returncode:
        raise NotHereError
    door.add_to_unit("Environment=PYTHONPATH=/opt/picamera2")
    door.machine.run(f"PYTHONPATH=/opt/picamera2 {PYTHON} -c 'import picamera2'")
    door.configure('source = "picamera"')
    _open_files_and_lines_over_a_while(door)


def a_usb_webcam_is_not_taken_for_a_pi_camera(door: Door) -> None:
    """libcamera lists webcams too. There is none here, so picamera2 is a stand-in that lists one."""
    door.machine.write(
        "/opt/webcam/picamera2.py",
        """class Picamera2:
    global_camera_info = lambda: [{"Num": 0, "Model": "C270", "Id": "/base/usb@200000-1:1.0-046d:0825"}]
    set_logging = lambda *_, **__: None
    def __init__(self, *_, **__): raise KeyError("crop_limits")""",
    )
    door.add_to_unit("Environment=PYTHONPATH=/opt/webcam")
    door.configure("")
    door.restart()
    soon(lambda: "No camera is attached" in door.said())
    assert "crop_limits" not in door.said()
    door.add_to_unit("")


def no_gpl_encoder_is_installed_for_heic(door: Door) -> None:
    found = door.machine.run("find /new/wheels /opt/edgeface/current/ -maxdepth 4 -iname '*heif*'")
    assert "pi_heif" in found and "pillow_heif" not in found


def the_service_may_save_its_config_and_not_reach_the_secrets(door: Door) -> None:
    door.configure()
    door.restart()
    assert door.as_the_service(f"cd {SETTINGS}; cp config.toml new; mv new config.toml")
    for step in ("cat secrets/key", "mv secrets other", "touch /opt/edgeface/x"):
        assert not door.as_the_service(f"cd {SETTINGS}; {step}"), step
    assert "dialout" in door.machine.service("SupplementaryGroups")


def late_pins_are_waited_for(door: Door) -> None:
    door.machine.run("systemctl stop edgeface; touch /dev/shm/pins/closed")
    door.restart("without the door")
    assert door.fetch("http://127.0.0.1:8080/") == "200"
    door.machine.run("rm /dev/shm/pins/closed")
    door.await_status("Running.")
    door.press_exit()


def damage_while_it_runs_is_repaired(door: Door) -> None:
    soon(lambda: door.machine.attempt(f"ls {STATE}/backups/*/edgeface.db").returncode == 0)
    door.machine.run(
        f"""edgeface people add Late; edgeface people remove Late --yes
        dd if=/dev/zero of={STATE}/edgeface.db bs=4096 seek=1 count=40 conv=notrunc status=none"""
    )
    door.machine.write("/run/visitor", str(SUSPENDED))
    soon(lambda: "has been repaired" in door.said())
    assert door.people() == _PEOPLE and door.admits(MEMBER) and not door.admits(SUSPENDED)


def a_full_or_read_only_disk_still_opens_the_door(door: Door) -> None:
    door.machine.run(
        f"""systemctl stop edgeface; cp -a {STATE} /root/state
        mount -t tmpfs -o size=150m tmpfs {STATE}; cp -a /root/state/. {STATE}"""
    )
    granted = len(door.machine.records("log --type granted"))
    troubles = {
        f"cat /dev/zero > {STATE}/ballast || true": f"rm {STATE}/ballast",
        f"mount -o remount,ro {STATE}": "",
    }
    for trouble, remedy in troubles.items():
        door.machine.run(f"systemctl stop edgeface; {trouble}")
        door.restart("Running.")
        assert "cannot be written" in door.said() and door.admits(MEMBER)
        if remedy:
            door.machine.run(remedy)
            soon(lambda: door.said().count("The kiosk is at") == 2)
            assert len(door.machine.records("log --type granted")) == granted + 1
    door.machine.run(f"systemctl stop edgeface; umount {STATE}")


def a_damaged_sface_admits_no_face_and_stops_nothing(door: Door) -> None:
    door.machine.run(f"truncate -s 1000 {STATE}/models/sface/model.onnx")
    door.restart("without a model")
    door.press_exit()
    door.machine.write("/run/visitor", str(MEMBER))
    soon(lambda: door.machine.records("log --last 1")[0]["type"] == "denied")
    door.machine.run(": > /run/visitor; edgeface models install sface --from /sface.onnx")


def the_exit_button_outlives_a_daemon_that_cannot_start(door: Door) -> None:
    models = "/opt/edgeface/current/lib/python3*/site-packages/edgeface/bundled_models"
    door.machine.run(f"cd {models}; mv detector away")
    door.restart("is damaged")
    door.press_exit()
    time.sleep(25)  # Longer than the watchdog waits.
    assert door.machine.service("NRestarts") == "0"
    assert "is damaged" in door.machine.run("edgeface doctor | grep 'failed *daemon'")
    door.machine.run(f"cd {models}; mv away detector")
    door.await_status("Running.")


def the_kiosk_has_the_screen_its_fonts_and_its_few_rights(door: Door) -> None:
    """There is no screen, so the browser is never seen. Nothing here sets the clock."""
    door.machine.write(
        "/etc/systemd/system/display-manager.service", "[Service]\nExecStart=/bin/sleep infinity\n"
    )
    door.machine.run("systemctl daemon-reload; systemctl start display-manager")
    door.machine.run("/new/install.sh --kiosk; systemd-analyze verify edgeface{,-kiosk}.service")
    assert door.machine.service("ActiveState", "display-manager") == "inactive"
    assert "WLR_LIBINPUT_NO_DEVICES=1" in door.machine.service("Environment", "edgeface-kiosk")
    assert door.machine.run("ls /usr/share/fonts/opentype/noto/NotoSansCJK*")
    ask = f"pkcheck --process {door.machine.service('MainPID')} --action-id org.freedesktop."
    door.machine.run(f"{ask}timedate1.set-time; {ask}udisks2.filesystem-mount-other-seat")
    for action in ("udisks2.filesystem-mount-system", "systemd1.manage-units", "login1.reboot"):
        door.machine.refused(ask + action)
    door.machine.run("install -d -o edgeface /media/edgeface/STICK")
    assert door.as_the_service("touch /media/edgeface/STICK/x") and door.people() == _PEOPLE


def the_exit_button_outlives_a_config_that_cannot_be_read(door: Door) -> None:
    door.machine.run(f"echo '[door' >> {SETTINGS}/config.toml")
    door.restart("not valid TOML")
    door.press_exit()
    assert door.machine.service("NRestarts") == "0"
    door.configure()
    door.await_status("Running.")


def uninstall(door: Door) -> None:
    door.machine.run("systemctl stop camera; /new/install.sh --uninstall --purge")
    assert not door.machine.run(
        "find /etc /opt /var/lib -iname '*edgeface*' ! -name case.conf ! -name '*.d'"
    )


CASES: list[Callable[[Door], None]] = [
    case
    for name, case in list(globals().items())
    if getattr(case, "__module__", "") == __name__ and name[0].islower()
]
