"""Mosquitto on loopback, for benchmarks and tests."""

import os
import shutil
import socket
import subprocess
import time


class Broker:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"mqtt://127.0.0.1:{self.port}"
        self._settings, self._log = folder / "mosquitto.conf", folder / "mosquitto.log"
        self._settings.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n"
            "log_type subscribe\nlog_type unsubscribe\nlog_type information\n"
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "install Mosquitto"
        with self._log.open("w") as log:
            self.process = subprocess.Popen([program, "-c", self._settings], stderr=log)
        self.await_log(" running")

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def await_log(self, text, times=1):
        """Such as the topic of a subscription."""
        deadline = time.monotonic() + 90
        while self._log.read_text().count(text) < times:
            assert time.monotonic() < deadline and self.process.poll() is None, text
            time.sleep(0.02)

    def publish(self, messages, retain=False):
        from paho.mqtt.publish import multiple

        multiple([(*message, 1, retain) for message in messages], "127.0.0.1", self.port)
