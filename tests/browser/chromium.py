"""Headless Chromium, driven over the DevTools protocol on a pair of pipes, so no port is opened."""

import base64
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
]


class Page:
    def __init__(self, commands: IO[bytes], answers: IO[bytes]) -> None:
        self.commands = commands
        self.answers = answers
        self.sent = 0
        self.unread = b""
        self.events: list[dict[str, Any]] = []
        self.tab: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.tab = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Network", "Log"):
            self.call(f"{domain}.enable")

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.unread:
            more = os.read(self.answers.fileno(), 1 << 20)
            if not more:
                raise RuntimeError("Chromium has gone")
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.sent += 1
        self.commands.write(json.dumps({"id": self.sent, "method": method, "params": params, **self.tab}).encode())
        self.commands.write(b"\0")
        self.commands.flush()
        while (message := self.receive()).get("id") != self.sent:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def seen(self, method: str) -> list[Any]:
        """The events of one kind since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path: Path, width: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["exceptionDetails"])
        return answer["result"].get("value")

    def complaints(self) -> list[str]:
        """Requests for anything but the page itself, and what the browser has logged."""
        asked = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")][1:]
        return [f"it asks for {url}" for url in asked if not url.startswith("data:")] + [
            f"the browser says: {log['entry']['text']}" for log in self.seen("Log.entryAdded")
        ]

    def print_a4(self) -> bytes:
        return base64.b64decode(self.call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)["data"])

    def press_with_control(self, letter: str) -> None:
        commands = [{"c": "copy", "v": "paste"}[letter]]
        self.call("Input.dispatchKeyEvent", type="keyDown", key=letter, modifiers=2, commands=commands)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=letter, modifiers=2)


@contextmanager
def chromium() -> Iterator[Page]:
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not program:
        raise SystemExit("This test needs chromium on PATH, or its path in CHROMIUM.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads commands on descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            try:
                yield Page(process.stdin, process.stdout)
            finally:
                process.terminate()
