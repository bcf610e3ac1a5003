"""Headless Chromium, driven through its debugging pipe."""

import json
import os
import subprocess

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--window-size=1200,900"),
)
KEYS = {"Tab": (9, ""), "Enter": (13, "\r")}


class Browser:
    def __init__(self, program, profile):
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.events, self._unread, self._session = [], b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        self.process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params, **self._session}).encode() + b"\0"
        )
        while "id" not in (message := self._next()):
            pass
        assert "result" in message, message
        return message["result"]

    def _next(self):
        while b"\0" not in self._unread:
            chunk = self.process.stdout.read(1 << 20)
            assert chunk, "Chromium has ended"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def open(self, url, scheme="light", width=1200):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.heard("Page.loadEventFired"):
            self._next()

    def back(self):
        history = self.call("Page.getNavigationHistory")
        self.events.clear()
        self.call("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"] - 1]["id"])
        while not self.heard("Page.frameStoppedLoading", "Page.navigatedWithinDocument"):
            self._next()

    def heard(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def press(self, *keys):
        for key in keys:
            code, text = KEYS.get(key, (0, key))
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text, windowsVirtualKeyCode=code)

    def close(self):
        """Unlike a signal, this lets Chromium remove its temporary folder."""
        self.process.communicate(b'{"id": 1, "method": "Browser.close"}\0', timeout=60)
