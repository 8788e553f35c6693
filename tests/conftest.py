import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep tests, and the processes they start, out of the user's own folders."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
        yield home


@pytest.fixture(scope="session")
def data():
    """Real recordings, which are not part of the project."""
    if not DATA.is_dir():
        pytest.skip("needs the recordings in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def need():
    """Returns a check for system programs. A missing one skips the test, or fails it where all must be present."""

    def check(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            (pytest.fail if os.environ.get("FLEXOR_TEST_ALL") else pytest.skip)(f"needs {', '.join(missing)}")

    return check
