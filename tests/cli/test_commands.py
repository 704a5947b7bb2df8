"""The command line, Prefect's part in it, and `sql`."""

import json
import os
import subprocess
import sys
from functools import partial

import pytest
import typer
from support.project import closed_port_url, run

from tonewright import api
from tonewright.cli.output import report
from tonewright.cli.views import show_build


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tonewright", "--help"]
    result = subprocess.run(command, capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "build" in result.stdout
    assert "typer" in imported
    assert not imported & {"prefect", "numpy", "pyarrow", "openai", "pydantic"}


@pytest.mark.parametrize(
    "arguments", [("prompts", "list", "--json"), ("--json", "prompts", "list"), ("prompts", "--json")]
)
def test_json_is_the_python_functions_result(arguments):
    assert json.loads(run(*arguments).stdout) == api.prompts()


def test_a_build_reports_by_label_and_is_quiet_about_prefect(project, server):
    server.on_chat = lambda _, reply: reply | {"query": "[sobs] Oh."} if len(server.requests["llm"]) == 1 else None
    project.spec["labels"] = {"emotion": "sad"}
    project.llm["concurrency"] = 1
    preview = run("build", project.save(train=2), "--out", project.out, "--until", "write")
    result = run("build", project.save(), "--out", project.out)
    assert (result.returncode, result.stderr) == (0, "")
    assert ["train", "sad", "2", "1", "stage_direction", "1"] in [line.split() for line in result.stdout.splitlines()]
    assert project.rows()[0]["responses"][3]["text"] in preview.stdout


def test_a_stopped_build_whose_rejects_could_not_be_saved_still_gives_its_cause(capsys):
    def stop():
        error = api.StoppedShort("No space left on device.")
        error.summary = {"labels": [], "made": {}, "reused": {}, "cost": 0, "rejected": {"silent": 1}}
        raise error

    with pytest.raises(typer.Exit) as stopped:
        report(stop, partial(show_build, out="dataset"), as_json=False)
    assert stopped.value.exit_code == 3
    assert "Error: No space left" in capsys.readouterr().err


def test_an_unreachable_prefect_server_is_named(project):
    url = closed_port_url()
    result = run("build", project.save(), "--out", project.out, env=os.environ | {"PREFECT_API_URL": url})
    assert result.returncode == 3
    assert f"Cannot reach the Prefect server at {url}" in result.stderr


def test_prefects_telemetry_is_off():
    code = "import os, tonewright.flows, prefect.settings as s\n"
    code += "print(s.get_current_settings().server.analytics_enabled, os.environ['DO_NOT_TRACK'])"
    clean = {name: value for name, value in os.environ.items() if "ANALYTICS" not in name and name != "DO_NOT_TRACK"}
    assert subprocess.check_output([sys.executable, "-c", code], env=clean, text=True) == "False 1\n"


def test_sql_reads_rows_turns_and_steps_and_changes_nothing(project, tmp_path):
    project.out = tmp_path / "it's [a] set*"
    project.spec["topics"] = ["[bold]x[/bold] \x1b[31m"]
    project.build(train=3)

    assert api.sql(project.out, "SELECT target, count(*) AS n FROM turns WHERE grade = 4 GROUP BY 1") == [
        {"target": "response-4", "n": 3}
    ]
    assert api.sql(project.out, "SELECT DISTINCT family FROM steps WHERE stage = 'llm';") == [{"family": "deepseek"}]
    assert api.sql(project.out, "SELECT count(*) AS n, 1.5 AS n FROM rejects") == [{"n": 0, "n_1": 1.5}]
    assert len(json.loads(run("sql", project.out, "FROM dialogues JOIN audio USING (id)", "--json").stdout)) == 3
    shown = run("sql", project.out, "SELECT topic FROM dialogues").stdout
    assert "[bold]x[/bold]" in shown
    assert "\x1b" not in shown

    for query, message in {
        f"COPY dialogues TO '{tmp_path}/out.csv'": "read-only",
        "SELECT 1; DROP VIEW turns": "read-only",
        f"FROM read_text('{project.save()}')": "disabled",
        "SELECT nope FROM turns": "nope",
    }.items():
        with pytest.raises(api.BadInput, match=message):
            api.sql(project.out, query)
    with pytest.raises(api.BadInput, match="not a dataset"):
        api.sql(tmp_path, "SELECT 1")
