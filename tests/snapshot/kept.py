"""Writes the snapshot that every later release must open: `python -m tests.snapshot.kept`.

Once a release is out, its file is never written again.
"""

import tempfile
import zipfile
from pathlib import Path

from tests.streams import learned

PATH = Path(__file__).with_name("format-1.streamlp")
SETTINGS = {"seed": 5, "step": "1h", "window": 4, "retention": "1w"}
HABITS = [("ana", 7), (7, "ana"), ("cy", "007"), ("007", "dee"), ("dee", "cy")]
ROWS = [(*HABITS[i % 5], 60 * (i // 2), 1.0 + i % 3) for i in range(400)]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        learned(ROWS, **SETTINGS).save(saved := Path(folder) / "model")
        with zipfile.ZipFile(saved) as plain, zipfile.ZipFile(PATH, "w") as small:
            for member in plain.infolist():
                small.writestr(member, plain.read(member), zipfile.ZIP_DEFLATED)
