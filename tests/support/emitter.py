"""The real daemon as a process, announcing numbered events until it is killed."""

import sys
import threading
import time

from edgeface import load_config
from edgeface.runtime.daemon import Daemon
from tools.harness.stage import Stage


def main(config_file, count, every_s):
    def announce(event):
        sys.stdout.write(f"{event.id}\n")
        sys.stdout.flush()

    with Daemon(load_config(config_file), announce, Stage()) as daemon:
        threading.Thread(target=daemon.run, args=[threading.Event()], daemon=True).start()
        for _ in range(count):
            daemon.outputs.emit("test")
            time.sleep(every_s)
        threading.Event().wait()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
