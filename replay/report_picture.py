"""Makes the README's picture, docs/report.png: `python -m replay.report_picture`.

It is the top of the report on the simulated stream. Needs playwright, and chromium on the PATH.
It looks best with the font Inter installed.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from replay.tables import DOCS

PICTURE = DOCS / "report.png"
WIDTH, MARGIN = 1120, 24


def main() -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        subprocess.run([sys.executable, "-m", "streamlp", "replay", "--report", report], check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 1600}, device_scale_factor=1.5)
        page.goto(report.as_uri())
        page.add_style_tag(content="body { font-family: Inter, system-ui }")
        curves = page.locator("#curves").bounding_box()
        height = curves["y"] + curves["height"] + MARGIN
        page.screenshot(path=PICTURE, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    main()
