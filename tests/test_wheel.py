"""The other tests run an editable install, which would hide a file that the wheel leaves out."""

import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_and_plans_the_demo_from_anywhere(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (built,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(built) as wheel:
        packed = set(wheel.namelist())
        wheel.extractall(tmp_path)
    files = [path for path in ROOT.glob("tonewright/**/*") if path.is_file() and "__pycache__" not in path.parts]
    assert {path.relative_to(ROOT).as_posix() for path in files} - packed == set()

    code = "from tonewright import api; api.plan('demo'); print(api.__file__)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert Path(printed.splitlines()[-1]).is_relative_to(tmp_path)
