"""The one place where duplicates are decided: published rows first, then earlier decisions, then in turn."""

from collections.abc import Iterable

from tonewright.pipeline.planning.fingerprints import script_fingerprint
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.qc.text.similarity import TextIndex, normalize_text
from tonewright.qc.verdict import Fault
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Script
from tonewright.schemas.slot import Slot
from tonewright.store.journal import Journal


class DuplicateFilter:
    """Rejects a draft whose query repeats another's. Each winner's claim is journalled, so that it wins again."""

    def __init__(self, plan: BuildPlan, journal: Journal) -> None:
        self._plan, self._journal = plan, journal
        self._index = TextIndex()

    def add_published(self, row: Dialogue) -> None:
        """Keep new drafts from repeating a published row, which need not match any slot of the spec."""
        imported = any(step.stage == "import" for step in row.provenance)
        split = self._plan.splits.get(row.split)
        index = row.slot // (split.group_size if split else 1)
        owner = f"the source of {row.split}" if imported else f"{row.split} slot {index} attempt {row.attempt}"
        for text in _texts(imported, row, row.group):
            # A corpus may have a few sentences spoken thousands of times.
            if not (imported and (owner, text) in self._index.matches(text)):
                self._index.add(owner, text)

    def restore_claims(self, slots: Iterable[Slot]) -> None:
        """Let the winners of earlier runs win again, for the slots still to be built."""
        pending = {script_fingerprint(self._plan, slot) for slot in slots}
        for claim in self._journal.values("claim"):
            if claim["script"] in pending:
                self._claim(claim["owner"], claim["text"])

    def screen(self, draft: Draft) -> Draft:
        if draft.state is not State.WRITTEN:
            return draft
        for text in _texts(draft.slot.given is not None, draft.scripts[0], draft.slot.group):
            if rival := self._claim(draft.owner, text):
                reason = "duplicate" if normalize_text(rival[1]) == normalize_text(text) else "near_duplicate"
                fault = Fault(reason, f"{text!r} repeats {rival[0]}: {rival[1]!r}")
                return draft.rejected(fault, is_final=draft.slot.given is not None)
            claim = {"script": script_fingerprint(self._plan, draft.slot), "owner": draft.owner, "text": text}
            if self._journal.get(key := digest("claim", claim)) is None:
                self._journal.put("claim", key, claim, durable=False)
        return draft

    def close(self) -> None:
        self._index.close()

    def _claim(self, owner: str, text: str) -> tuple[str, str] | None:
        """Take the text for `owner`, or give the rival that has it."""
        matches = self._index.matches(text)
        if (owner, text) in matches:
            return None
        if rivals := [match for match in matches if match[0] != owner]:
            return rivals[0]
        self._index.add(owner, text)
        return None


def _texts(imported: bool, script: Script, group: str | None) -> list[str]:
    """What no other owner may have. The rows that a corpus cut from one conversation must not span splits."""
    texts = [script.query.text]
    if imported:
        texts += [f"group {group}"] if group else []
        texts += [" ".join(turn.text for turn in script.history)] if len(script.history) > 1 else []
    return texts
