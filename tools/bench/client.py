"""A logged-in user of the web API."""

import http.client
import json

from edgeface import Config, Edgeface

PASSWORD = "a long password"


def set_password_of(data_dir):
    with Edgeface(Config(data_dir=data_dir)) as app:
        app.admin.accounts.set_password(PASSWORD)


class Client:
    def __init__(self, port):
        self._link, self._token = http.client.HTTPConnection("127.0.0.1", port), ""
        self._token = json.loads(self.call("POST", "/session", {"password": PASSWORD}))["token"]

    def call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self._token}"}
        if isinstance(body, dict):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        self._link.request(method, path, body, headers)
        response = self._link.getresponse()
        content = response.read()
        assert response.status < 300, (path, content)
        return content

    def close(self):
        self._link.close()
