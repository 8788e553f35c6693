import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_patches_and_presets(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with ZipFile(next(tmp_path.glob("flexor-*.whl"))) as wheel:
        names = set(wheel.namelist())
    shipped = [*ROOT.glob("patches/*.py"), *ROOT.glob("presets/*.toml")]
    assert shipped and {f"instrument/{path.parent.name}/{path.name}" for path in shipped} <= names
