"""The public Python functions. Each returns what its command prints with `--json`.

Each imports what it needs when it runs, so importing this package is instant.
"""

from tonewright.api.auditing import audit, prompts, sql, trace, verify, versions
from tonewright.api.building import build, init, plan, resplit, schedule
from tonewright.api.checking import calibrate, check, doctor
from tonewright.api.curating import drop
from tonewright.api.exporting import export, push
from tonewright.api.pages import rate, report
from tonewright.api.scoring import agreement, evaluate, grade_reward, infer
from tonewright.api.workers import worker
from tonewright.errors import BadInput, CheckFailed, StoppedShort, TonewrightError

__all__ = [
    "BadInput",
    "CheckFailed",
    "StoppedShort",
    "TonewrightError",
    "agreement",
    "audit",
    "build",
    "calibrate",
    "check",
    "doctor",
    "drop",
    "evaluate",
    "export",
    "grade_reward",
    "infer",
    "init",
    "plan",
    "prompts",
    "push",
    "rate",
    "report",
    "resplit",
    "schedule",
    "sql",
    "trace",
    "verify",
    "versions",
    "worker",
]
