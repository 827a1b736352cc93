import socket
import time


def eventually(check, patience_s=30):
    """The first true value of `check()`. The limit only stops a hang; it measures nothing."""
    deadline_s = time.monotonic() + patience_s
    while not (value := check()):
        assert time.monotonic() < deadline_s, f"never came true: {check.__code__}"
        time.sleep(0.02)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
