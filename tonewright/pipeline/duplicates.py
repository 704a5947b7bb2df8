"""The one place where duplicates are decided: published rows first, then earlier decisions, then in turn."""

from collections.abc import Container
from dataclasses import replace

from tonewright.pipeline.draft import IMPORTED, Draft
from tonewright.qc.gate import Fault
from tonewright.qc.similarity import TextIndex, folded
from tonewright.schemas.base import digest
from tonewright.store.journal import Journal


class Duplicates:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._index = TextIndex()

    def add_published(self, owner: str, query: str) -> None:
        # A corpus may have a few sentences spoken thousands of times.
        if not (owner.startswith(IMPORTED) and (owner, query) in self._index.matches(query)):
            self._index.add(owner, query)

    def restore_claims(self, pending: Container[str]) -> None:
        """Let the winners of earlier runs win again, for the script fingerprints still to be built."""
        for claim in self._journal.values("claim"):
            if claim["script"] in pending:
                self._claim(claim["owner"], claim["text"])

    def screen(self, draft: Draft, script_fingerprint: str) -> Draft:
        if draft.fault:
            return draft
        query = draft.scripts[0].query.text
        if rival := self._claim(draft.owner, query):
            reason = "duplicate" if folded(rival[1]) == folded(query) else "near_duplicate"
            fault = Fault(reason, f"{query!r} repeats {rival[0]}: {rival[1]!r}")
            return replace(draft, fault=fault, failed_row=0, is_final=draft.slot.given is not None)
        claim = {"script": script_fingerprint, "owner": draft.owner, "text": query}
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
