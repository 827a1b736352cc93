"""A camera of snapshots on port 8090. /run/visitor holds the ORL number of who stands before it."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import cv2
import numpy as np

from edgeface.demo.scene import Appearance, Scene


class Snapshots(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        who = Path("/run/visitor").read_text().strip()
        picture = Scene([Appearance(int(who), 1, 0, 9, 0.5, 2.0)] if who else [], 9).draw(1.85)
        noise = np.random.default_rng().integers(3, size=picture.shape, dtype=np.uint8)
        jpeg = cv2.imencode(".jpg", cv2.add(picture, noise))[1].tobytes()  # Or it counts as frozen.
        self.send_response(200)
        self.send_header("Content-Type", "image/jpeg")
        self.send_header("Content-Length", str(len(jpeg)))
        self.end_headers()
        self.wfile.write(jpeg)

    def log_message(self, *_: object) -> None:
        pass


HTTPServer(("127.0.0.1", 8090), Snapshots).serve_forever()
