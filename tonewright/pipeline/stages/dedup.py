"""The one place where duplicates are decided: published rows win, then earlier runs' winners, then drafts in turn."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tonewright.audit.database import Database, Files
from tonewright.audit.duplicates import DuplicateAudit
from tonewright.pipeline.planning.fingerprints import script_fingerprint
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.qc.recordings import Recording, RecordingIndex, fingerprint_clip, fingerprint_shards
from tonewright.qc.text.similarity import NEAR, normalize_text, similarity
from tonewright.qc.text.turn_index import TurnIndex, UserText, to_compare
from tonewright.qc.vectors import VectorCache
from tonewright.qc.verdict import Fault
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Script, Step
from tonewright.schemas.slot import Slot

# Another processor may round a vector differently. The screen is this much stricter, so that no audit finds more.
_MARGIN = 0.002


class Claim(NamedTuple):
    """A published row's user turns, and their owner."""

    owner: str
    turns: list[UserText]


class DuplicateFilter:
    """Rejects a draft that repeats another's user turn or recording. A winner is journalled, so that it wins again.

    Each text has an owner, which may repeat it: one attempt at a slot, with all the rows of its group, or a source.
    """

    def __init__(self, context: StageContext) -> None:
        self._context, self._plan, self._journal = context, context.plan, context.journal
        self._cache, limit = VectorCache(context.work), context.plan.spec.qc.max_similarity
        self._turns = TurnIndex(None if limit is None else limit - _MARGIN, self._cache)
        self._recordings, self._unread_recordings = RecordingIndex(self._cache), list[Recording]()
        self._groups: dict[str, str] = {}  # the owner of each group that a source names
        # Hashes, to save memory: of each owner with its texts, and of each split with its published texts and clips.
        self._owned, self._published = set[int](), set[int]()

    def add_published(self, row: Dialogue) -> None:
        """Keep new drafts from repeating a published row, which need not match any slot of the spec."""
        self.add_claim(row.split, claim := self.claim_of(row))
        if row.is_imported:
            self._groups.setdefault(row.group, claim.owner)
            for recording in _recordings(row, row.provenance, row.split, row.id):
                self._unread_recordings.append(recording)
                use = (row.split, recording.sha256)
                self._published |= {hash(use), hash((*use, recording.speaker))}

    def claim_of(self, row: Dialogue) -> Claim:
        split, imported = self._plan.splits.get(row.split), row.is_imported
        index = part.index_of(row) if split and (part := split.part_at(row.slot)) else row.slot
        owner = f"the source of {row.split}" if imported else f"{row.split} slot {index} attempt {row.attempt}"
        return Claim(owner, _user_texts([row], row.language, imported))

    def add_claim(self, split: str, claim: Claim) -> None:
        """All that `add_published` does for a row that is not imported."""
        for turn in claim.turns:
            self._take(claim.owner, turn)
            self._published.add(hash((split, turn.text)))

    def restore_claims(self, slots: Iterable[Slot]) -> None:
        """Let the winners of earlier runs win again, for the slots still to be built."""
        languages = {script_fingerprint(self._plan, slot): slot.language for slot in slots}
        for claim in self._journal.values("claim") if languages else ():
            if claim["script"] in languages:
                turn = UserText(claim["text"], None if claim.get("wording_only") else languages[claim["script"]])
                if not self._repeated_turn(claim["owner"], turn):
                    self._take(claim["owner"], turn)

    def screen(self, drafts: list[Draft]) -> list[Draft]:
        """Compare each draft in turn with all that came before it."""
        written = [draft for draft in drafts if draft.state is State.WRITTEN]
        if len(written) > 1:  # a first draft alone has nothing to be compared with, and needs no encoder
            self._turns.encode_ahead(
                turn
                for draft in written
                for turn in _user_texts(draft.scripts, draft.slot.language, draft.slot.given is not None)
                if hash((draft.owner, turn)) not in self._owned
            )
        return [self._screen(draft) for draft in drafts]

    def _screen(self, draft: Draft) -> Draft:
        if draft.state is not State.WRITTEN:
            return draft
        slot, owner, imported = draft.slot, draft.owner, draft.slot.given is not None
        turns, recordings = _user_texts(draft.scripts, slot.language, imported), list[Recording]()
        if imported:
            steps = [step for _, step in draft.steps]
            place = next((step.source for step in steps if step.stage == "import"), None) or owner
            recordings = _recordings(draft.scripts[0], steps, slot.split, place)
        if fault := next(filter(None, self._faults(draft, turns, recordings)), None):
            return draft.rejected(fault, is_final=imported)
        if slot.group:
            self._groups[slot.group] = owner
        for recording in recordings:
            self._recordings.add(recording)
        for turn in turns:
            self._take(owner, turn)
            claim: dict[str, Any] = {"script": script_fingerprint(self._plan, slot), "owner": owner, "text": turn.text}
            claim |= {} if turn.language else {"wording_only": True}
            if self._journal.get(key := digest("claim", claim)) is None:
                self._journal.put("claim", key, claim, durable=False)
        return draft

    def audit(self, database: Database, files: Files) -> list[dict[str, Any]]:
        """Check the screen's work on the shards. A pair whose two sides were published already is left to `audit`."""
        audit = DuplicateAudit(self._plan.spec.qc.max_similarity, self._cache)
        return audit.new_between_splits(audit.read(database, files), lambda *use: hash(use) in self._published)

    def close(self) -> None:
        self._turns.close()
        self._cache.close()

    def _faults(self, draft: Draft, turns: list[UserText], recordings: list[Recording]) -> Iterator[Fault | None]:
        yield from (self._repeated_turn(draft.owner, turn) for turn in turns)
        # The rows that a corpus cut from one conversation must not span splits.
        if (group := draft.slot.group) and (rival := self._groups.get(group, draft.owner)) != draft.owner:
            yield Fault("duplicate", f"its group {group!r} is also in {rival}")
        yield from map(self._repeated_recording, recordings)

    def _repeated_turn(self, owner: str, turn: UserText) -> Fault | None:
        if hash((owner, turn)) in self._owned:
            return None
        for rival, text in self._turns.matches(turn):
            if rival != owner:
                reason = "duplicate" if normalize_text(text) == normalize_text(turn.text) else "near_duplicate"
                repeats = "repeats" if similarity(text, turn.text) >= NEAR else "repeats the meaning of"
                return Fault(reason, f"{turn.text!r} {repeats} {rival}: {text!r}")
        return None

    def _repeated_recording(self, recording: Recording) -> Fault | None:
        if hash((recording.split, recording.sha256, recording.speaker)) in self._published:
            return None
        self._read_published_recordings()
        if flac := self._context.clips.get(recording.sha256):
            fingerprint_clip(flac, self._cache)
        for rival in filter(recording.conflicts_with, self._recordings.matches(recording)):
            speaker = f", speaker {rival.speaker}" if rival.speaker else ""
            return Fault("duplicate", f"{recording.row} is the same recording as {rival.row} ({rival.split}{speaker})")
        return None

    def _read_published_recordings(self) -> None:
        if self._unread_recordings:
            work = self._context.work  # a resplit has copied its source's shards to `staged`
            shards = [*work.parent.glob("data/*.parquet"), *work.glob("staged/data/*.parquet")]
            fingerprint_shards(self._unread_recordings, shards, self._cache)
            for recording in self._unread_recordings:
                self._recordings.add(recording)
            self._unread_recordings.clear()

    def _take(self, owner: str, turn: UserText) -> None:
        if (key := hash((owner, turn))) not in self._owned:  # a corpus may have one sentence spoken thousands of times
            self._owned.add(key)
            self._turns.add(owner, turn)


def _user_texts(scripts: Sequence[Script], language: str, imported: bool) -> list[UserText]:
    """What no other owner may have."""
    found: list[UserText | None] = []
    for script in scripts:
        earlier = [to_compare(turn.text, language, False) for turn in script.history if turn.role == "user"]
        found += [to_compare(script.query.text, language, not earlier), *earlier]
        # A corpus may give one conversation twice, with the roles swapped.
        if imported and len(script.history) > 1 and any(earlier):
            found.append(UserText(" ".join(turn.text for turn in script.history), None))
    return list(dict.fromkeys(filter(None, found)))


def _recordings(script: Script, steps: Iterable[Step], split: str, row: str) -> list[Recording]:
    synthetic = {step.target for step in steps if step.stage == "tts"}
    return [
        Recording(split, row, turn.voice, turn.sha256)
        for target, turn in script.turns()
        if turn.role == "user" and turn.sha256 and target not in synthetic
    ]
