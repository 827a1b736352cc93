"""A stand-in for the Pi camera, with the traps of the real one."""

import os

import cv2
import numpy as np


class CompletedRequest:
    def __init__(self, camera):
        self._camera = camera
        camera.unreleased += 1

    def make_array(self, name):
        width, height = self._camera.configuration[name]["size"]
        padded = np.zeros((height, -(-width // 64) * 64, 3), np.uint8)
        padded[:, :width] = self._camera.COLOUR_BGR
        return cv2.cvtColor(padded, cv2.COLOR_BGR2YUV_I420)

    def release(self):
        self._camera.unreleased -= 1


class Picamera2:
    COLOUR_BGR = (40, 120, 210)
    sensor_modes = (
        {"size": (640, 480), "crop_limits": (1000, 752, 1280, 960)},
        {"size": (1640, 1232), "crop_limits": (0, 0, 3280, 2464)},
        {"size": (3280, 2464), "crop_limits": (0, 0, 3280, 2464)},
    )

    RIBBON = {"Model": "imx219", "Id": "/base/soc/i2c0mux/i2c@1/imx219@10"}  # noqa: RUF012
    WEBCAM = {"Model": "C270", "Id": "/base/axi/pcie@120000/rp1/usb@200000-1:1.0-046d:0825"}  # noqa: RUF012
    attached = (RIBBON, WEBCAM)
    camera_controls = {"ExposureTime": (1, 10**6, None)}  # noqa: RUF012
    is_busy = False

    @classmethod
    def global_camera_info(cls):
        return list(cls.attached)

    def __init__(self, camera_num=0):
        self.notifyme_r, self.notifyme_w = os.pipe()
        self.notifymeread = os.fdopen(self.notifyme_r, "rb")
        self.is_open = False
        if camera_num >= len(self.attached) or self.is_busy:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        if self.attached[camera_num] is self.WEBCAM:
            self.sensor_modes = ({"size": (640, 480), "format": "MJPEG"},)
        self.is_open, type(self).latest = True, self
        self.unreleased, self.controls = 0, {}
        self.is_cable_loose = self._is_job_stuck = False

    def set_controls(self, controls):
        if controls.keys() - self.camera_controls.keys():
            raise RuntimeError("Control is not advertised by libcamera")
        self.controls |= controls

    def create_video_configuration(self, main, sensor, controls, buffer_count, queue):
        return {"main": main, "sensor": sensor, "controls": controls, "buffer_count": buffer_count}

    def configure(self, camera_config):
        if camera_config["controls"].keys() - self.camera_controls.keys() - {"FrameRate"}:
            raise RuntimeError("Control is not advertised by libcamera")
        self.configuration = camera_config

    def camera_configuration(self):
        return self.configuration

    def start(self):
        assert self.is_open

    def capture_request(self, wait):
        if self.is_cable_loose or self.unreleased >= self.configuration["buffer_count"]:
            self._is_job_stuck = True
            raise TimeoutError
        return CompletedRequest(self)

    def cancel_all_and_flush(self):
        self._is_job_stuck = False

    def close(self):
        assert not self._is_job_stuck, "the real one would block for ever"
        if self.is_open:
            self.is_open = False
            self.notifymeread.close()
            os.close(self.notifyme_w)
