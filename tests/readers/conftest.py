import pytest


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Save text or bytes as a file, and return its path."""
    folder = tmp_path_factory.mktemp("readings")

    def save(content, name="file.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save
