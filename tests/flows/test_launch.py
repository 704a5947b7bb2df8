"""A build starts Prefect only where a server is named, in any of the ways that Prefect reads."""

import os
import subprocess
import sys

import pytest
from support.project import run

URL = "http://127.0.0.1:4200/api"  # only read from the settings, never called


def test_a_rebuild_with_nothing_to_do_imports_no_slow_library(project):
    project.build(train=1)
    result = run("build", project.save(), "--out", project.out, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert (result.returncode, "tonewright.flows.run" in imported) == (0, True)
    assert not imported & {"prefect", "scipy.signal", "scipy.stats", "sklearn", "onnxruntime", "datasketch"}


@pytest.mark.parametrize(
    ("name", "text", "is_named"),
    [
        ("profiles.toml", f'active = "mine"\n[profiles.mine]\nPREFECT_API_URL = "{URL}"', True),
        ("profiles.toml", f'active = "none"\n[profiles.none]\n[profiles.mine]\nPREFECT_API_URL = "{URL}"', False),
        ("prefect.toml", f'api.url = "{URL}"', True),
        ("pyproject.toml", f'[tool.prefect]\napi.url = "{URL}"', True),
        (".env", f"PREFECT_API_URL={URL}", True),
    ],
    ids=["profile", "inactive profile", "prefect.toml", "pyproject.toml", ".env"],
)
def test_a_server_is_found_in_each_of_prefects_files(tmp_path, name, text, is_named):
    (tmp_path / name).write_text(text)
    code = "from tonewright.flows.launch import has_prefect_server; print(has_prefect_server())"
    environment = os.environ | {"PREFECT_HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment) == b"%r\n" % is_named
