"""A real Mosquitto on loopback, a subscriber to it, and a link to it that can be cut."""

import contextlib
import getpass
import json
import os
import shutil
import socket
import subprocess
import threading
import time
import uuid

import trustme
from paho.mqtt import client as paho
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.subscribeoptions import SubscribeOptions

from edgeface.config import MqttConfig
from tools.harness.waiting import eventually, free_port, is_listening

PASSWORD = "s3cret pässword"
OPEN_ACL = "user door\ntopic readwrite #\n"


class Mosquitto:
    """With an ACL it also demands TLS and a password. The user `watcher` may do anything."""

    def __init__(self, folder, acl=None, persistent=False, more=""):
        self.folder, self.port, self.is_secure = folder, free_port(), acl is not None
        self.url = f"mqtt{'s' * self.is_secure}://127.0.0.1:{self.port}"
        folder.mkdir(exist_ok=True)
        lines = [
            f"listener {self.port} 127.0.0.1",
            f"user {getpass.getuser()}",
            "set_tcp_nodelay true",
            more,
        ]
        if persistent:
            lines += [
                "persistence true",
                f"persistence_location {folder}/",
                "max_queued_messages 0",
            ]
        lines += self._secure(acl) if self.is_secure else ["allow_anonymous true"]
        (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        self.start()

    def _secure(self, acl):
        authority, folder = trustme.CA(), self.folder
        authority.cert_pem.write_to_path(folder / "ca.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
            folder / "own.pem"
        )
        (folder / "acl").write_text(f"{acl}\nuser watcher\ntopic readwrite #\n")
        (folder / "password").write_text(PASSWORD + "\n")
        (folder / "passwords").touch(mode=0o600)
        for user in ("door", "watcher"):
            subprocess.run(
                ["mosquitto_passwd", "-b", folder / "passwords", user, PASSWORD], check=True
            )
        files = {
            "certfile": "own.pem",
            "keyfile": "own.pem",
            "acl_file": "acl",
            "password_file": "passwords",
        }
        return [f"{key} {folder / name}" for key, name in files.items()]

    def settings(self, **more):
        if self.is_secure:
            files = {"password_file": self.folder / "password", "ca_file": self.folder / "ca.pem"}
            more = {"username": "door"} | files | more
        return MqttConfig(**{"url": self.url} | more)

    def start(self):
        program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
        assert program, "These tests need Mosquitto: apt install mosquitto"
        command = [program, "-c", self.folder / "mosquitto.conf"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        eventually(lambda: is_listening(self.port))

    def stop(self):
        self.process.terminate()
        self.process.wait()


class Subscriber:
    def __init__(self, broker, topic="#", session=None):
        self.messages = []
        subscribed = threading.Event()
        self.client = paho.Client(
            paho.CallbackAPIVersion.VERSION2, session or uuid.uuid4().hex, protocol=paho.MQTTv5
        )
        if broker.is_secure:
            self.client.tls_set(str(broker.folder / "ca.pem"))
            self.client.username_pw_set("watcher", PASSWORD)
        options = SubscribeOptions(qos=1, retainAsPublished=True)
        self.client.on_connect = lambda client, *_: client.subscribe(topic, options=options)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _, __, message: self.messages.append((message, time.time()))
        self.client.reconnect_delay_set(0.05, 0.1)
        properties = Properties(PacketTypes.CONNECT)
        properties.SessionExpiryInterval = 3600 if session else 0
        self.client.connect(
            "127.0.0.1", broker.port, clean_start=not session, properties=properties
        )
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.loop_start()
        assert subscribed.wait(30)

    def on(self, ending):
        return [message for message, _ in self.messages if message.topic.endswith(ending)]

    def payloads(self, ending):
        return [message.payload for message in self.on(ending)]

    def records(self, ending, *types):
        found = [json.loads(payload) for payload in self.payloads(ending) if payload]
        return [record for record in found if not types or record["type"] in types]

    def publish(self, topic, payload, retain=False):
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)

    def settle(self):
        """Return once everything that the broker had for this subscriber has come."""
        marker = uuid.uuid4().hex
        self.publish(f"marker/{marker}", b".")
        eventually(lambda: self.on(marker))
        return self

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Cable:
    """A relay to a port on loopback. Cut, it drops its connections; stalled, it swallows what is sent."""

    def __init__(self, target_port, answer_to_mqtt_5=None):
        """With an answer it stands for a broker of 3.1.1, which gives that and hangs up."""
        self._answer_to_mqtt_5 = answer_to_mqtt_5
        self._target = target_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.is_cut = self.is_stalled = False
        self._links = []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut = True
        self.drop()

    def drop(self):
        links, self._links = self._links, []
        for link in links:
            with contextlib.suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                with contextlib.suppress(OSError):
                    if not (self.is_cut or self._refuses(near)):
                        far = socket.create_connection(("127.0.0.1", self._target))
                        self._links += [near, far]
                        for ends in ((near, far), (far, near)):
                            ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                            threading.Thread(target=self._pump, args=ends, daemon=True).start()
                        continue
                near.close()

    def _refuses(self, link):
        if self._answer_to_mqtt_5 is None or b"MQTT\x05" not in link.recv(12, socket.MSG_PEEK):
            return False
        link.recv(65536)
        link.sendall(self._answer_to_mqtt_5)
        return True

    def _pump(self, source, sink):
        with source, contextlib.suppress(OSError):
            while chunk := source.recv(65536):
                if not self.is_stalled:
                    sink.sendall(chunk)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
