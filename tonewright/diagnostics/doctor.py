"""`tonewright doctor`: one tiny request through every back end of a spec. Each stands or falls alone."""

import logging
import time
from collections.abc import Callable
from functools import partial
from itertools import chain
from logging.handlers import BufferingHandler
from typing import Any

from tonewright.backends.base import Backend
from tonewright.diagnostics import probes
from tonewright.diagnostics.probes import Spoken
from tonewright.errors import BadOutput, TonewrightError
from tonewright.llm.base import LanguageModel
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.qc.base import Transcriber
from tonewright.qc.checks.base import ClipCheck, ScriptCheck
from tonewright.tts.base import SpeechEngine

log = logging.getLogger(__name__)
Finding = dict[str, Any]


def run_doctor(plan: BuildPlan) -> dict[str, Any]:
    backends, checks = _configured(plan), plan.backends.checks
    findings = [
        _try("judge" if llm is plan.backends.judge else "llm", llm, partial(probes.ask, llm))
        for llm in backends
        if isinstance(llm, LanguageModel)
    ]

    speech: list[tuple[Finding, Spoken]] = []
    for engine in (backend for backend in backends if isinstance(backend, SpeechEngine)):
        try:
            lines = probes.lines_for(engine, plan)
        except TonewrightError:  # its voices cannot be read, which is a finding like any other
            lines = []
            findings.append(_try("tts", engine, partial(_count_voices, engine)))
        for line in lines:
            clips: list[Spoken] = []
            findings.append(_try("tts", engine, partial(probes.speak, engine, line, plan.spec.qc, clips)))
            findings[-1]["language"] = line.language
            speech += [(findings[-1], spoken) for spoken in clips]

    for language in plan.spec.languages:
        asr = checks.words.backend.for_language(language)
        in_language = [(finding, spoken) for finding, spoken in speech if spoken.line.language == language]
        findings.append(_try("asr", asr, partial(_read_back, asr, language, in_language, plan)))
        findings[-1]["language"] = language

    first = next((spoken for _, spoken in speech), None)
    for check in checks.all:
        if isinstance(check, ClipCheck) and check not in (checks.signal, checks.words):  # those two ran above
            findings.append(_try(check.stage, check.backend, partial(probes.measure, check, first)))
        elif isinstance(check, ScriptCheck) and check in checks.added:
            findings.append(
                _try(check.stage, check.backend, partial(probes.measure_script, check, plan.spec.languages[0]))
            )
    return {"ok": all(finding["ok"] for finding in findings), "checks": findings}


def _configured(plan: BuildPlan) -> list[Backend]:
    """All that the spec names, used or not. A default that no split uses is not worth its download."""
    named = [getattr(plan.backends, key).values() for key in ("llms", "tts") if key in plan.spec.model_fields_set]
    return list(dict.fromkeys(chain(*named, plan.in_use)))


def _count_voices(engine: SpeechEngine) -> str:
    return f"It has {len(engine.voices)} voices."


def _read_back(asr: Transcriber, language: str, speech: list[tuple[Finding, Spoken]], plan: BuildPlan) -> str:
    """Speech that transcribes to other words is a finding about its TTS."""
    if not speech:
        asr.transcribe(probes.test_tone(), language)
        return "It answers, but no TTS gave speech to try it on."
    heard = [asr.transcribe(spoken.clip, language).transcript for _, spoken in speech]
    faults = [probes.misread(spoken, text, plan.spec.qc) for (_, spoken), text in zip(speech, heard, strict=True)]
    for (finding, spoken), text, fault in zip(speech, heard, faults, strict=True):
        finding.update(ok=not fault, transcript=text, detail=fault or f"{spoken.summary}, heard as {text!r}.")
    if all(faults):
        raise probes.ProbeFailed(
            f"It answers, but heard no TTS say its line. If their clips sound right, change `qc.asr`'s `model` to one "
            f"that knows '{language}'."
        )
    return f"Transcribed the speech of {faults.count(None)} of {len(faults)} TTS engines."


def _try(role: str, backend: Backend, probe: Callable[[], str]) -> Finding:
    log.info("Trying %s '%s'", role, backend.name)
    warnings, started = BufferingHandler(100), time.monotonic()
    warnings.setLevel(logging.WARNING)  # such as one of several workers being down
    logging.getLogger("tonewright").addHandler(warnings)
    try:
        backend.check_ready()
        ok, detail = True, probe()
    except (TonewrightError, probes.ProbeFailed) as error:
        ok, detail = False, str(error)
    except BadOutput as error:
        ok, detail = False, f"{error}. Check the settings of '{backend.name}', and its server's log."
    except Exception as error:  # a model's own library, or another package's back end
        ok, detail = False, f"{type(error).__name__}: {error}. Check the settings and install of '{backend.name}'."
    finally:
        logging.getLogger("tonewright").removeHandler(warnings)
        backend.close()  # one model in memory at a time
    return {
        "role": role,
        "name": backend.name,
        "model": backend.identity.model,
        "language": None,
        "ok": ok,
        "seconds": round(time.monotonic() - started, 1),
        "detail": detail,
        "warnings": [record.getMessage() for record in warnings.buffer],
    }
