import zipfile

import pytest

from streamlp import read_log


@pytest.fixture
def rows():
    """A log's messages as (src, dst, time) tuples."""

    def listed(log):
        src, dst, time, _ = log.messages()
        return list(zip(src.tolist(), dst.tolist(), time.tolist(), strict=True))

    return listed


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file, and reads it."""

    def saved_and_read(content, **options):
        path = tmp_path / "log"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(path, **options)

    return saved_and_read


@pytest.fixture
def saved(tmp_path):
    """Saves texts or bytes under their names, in a folder or, if its name says so, in a zip."""

    def save(files, name="logs"):
        root = tmp_path / name
        if root.suffix == ".zip":
            with zipfile.ZipFile(root, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, content in files.items():
                    archive.writestr(member, content)
            return root
        for member, content in files.items():
            (root / member).parent.mkdir(parents=True, exist_ok=True)
            (root / member).write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return save
