import pytest

from edgeface.config import WebConfig
from tools.harness.waiting import free_port


@pytest.fixture
def serve(config, start_daemon):
    def serve(web=None, host="127.0.0.1", **changes):
        port = free_port()
        running = start_daemon(
            config.changed(web=WebConfig(f"{host}:{port}", **web or {}), **changes)
        )
        running.port, running.url = port, f"http://127.0.0.1:{port}"
        return running

    return serve
