"""The system's Chromium. Its headless shell is the same engine without the browser's own windows, at half the cost."""

import shutil

PROGRAM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def launch(driver):
    return driver.chromium.launch(executable_path=PROGRAM, args=[*QUIET, "--disable-gpu"])
