"""Headless Firefox, driven over its Marionette protocol on a loopback port that the system chooses."""

import base64
import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

# Without name lookups, Firefox cannot reach its makers' services.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0}
CONTROL_KEY = "\ue009"


class Page:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.sent = 0
        self.receive()
        self.call("NewSession")

    def receive(self) -> Any:
        length = b""
        while (byte := self.stream.read(1)) != b":":
            if not byte:
                raise RuntimeError("Firefox has gone")
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command: str, **params: Any) -> Any:
        self.sent += 1
        text = json.dumps([0, self.sent, f"WebDriver:{command}", params]).encode()
        self.stream.write(b"%d:%s" % (len(text), text))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{command}: {error['message']}")
        return result.get("value") if isinstance(result, dict) else result

    def open(self, path: Path, width: int) -> None:
        """Firefox keeps its window at least about 450 pixels wide."""
        self.call("SetWindowRect", width=width, height=900)
        self.call("Navigate", url=path.resolve().as_uri())

    def evaluate(self, expression: str) -> Any:
        return self.call("ExecuteScript", script=f"return (\n{expression.rstrip().rstrip(';')}\n);", args=[])

    def complaints(self) -> list[str]:
        asked = self.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
        return [f"it asks for {url}" for url in asked if not url.startswith("data:")]

    def print_a4(self) -> bytes:
        return base64.b64decode(self.call("Print", page={"width": 21.0, "height": 29.7}, background=True))

    def press_with_control(self, letter: str) -> None:
        keys = [("keyDown", CONTROL_KEY), ("keyDown", letter), ("keyUp", letter), ("keyUp", CONTROL_KEY)]
        actions = [{"type": kind, "value": key} for kind, key in keys]
        self.call("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])


@contextmanager
def firefox() -> Iterator[Page]:
    program = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        raise SystemExit("This test needs firefox on PATH, or its path in FIREFOX.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items()]
        Path(profile, "user.js").write_text("".join(lines))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
        environment = os.environ | {"HOME": profile}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            try:
                port = Path(profile, "MarionetteActivePort")
                while not (port.exists() and port.read_text()):
                    if process.poll() is not None:
                        raise RuntimeError("Firefox did not start")
                    time.sleep(0.2)
                with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
                    yield Page(connection.makefile("rwb"))  # type: ignore[arg-type]
            finally:
                process.terminate()
