"""Choose the dialogues and rejects that the page shows."""

from pathlib import Path
from typing import Any

from tonewright.audit.database import Database
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.web.report import players
from tonewright.web.report.cards import card_for
from tonewright.web.sample import draw, rows_by_id

_DIALOGUES, _REJECTS, _MOST_REASONS = 36, 12, 80
_REJECTS_SHARE = 0.2  # of the page's audio
_ONE_OF_EACH = f"""SELECT arg_min(id, md5(id)) FROM rejects GROUP BY reason
    ORDER BY count(*) DESC, reason LIMIT {_MOST_REASONS}"""


def choose_examples(database: Database, subsample: Database, folder: Path, edited: list[str]) -> dict[str, Any]:
    """An even sample of dialogues, with the `edited` ones. Then a reject for each reason, and more if there is room."""
    rejects = rows_by_id(database, folder, Reject, [row_id for (row_id,) in database.sql(_ONE_OF_EACH).fetchall()])
    reasons, chosen = len(rejects), {row.id for row, _ in rejects}
    rejects += [pair for pair in draw(subsample, folder, Reject, _REJECTS) if pair[0].id not in chosen]
    fitting = players.within_budget(rejects[:_REJECTS], _REJECTS_SHARE * players.BUDGET_SECONDS)
    rejects = rejects[: max(reasons, len(fitting))]

    dialogues = draw(subsample, folder, Dialogue, _DIALOGUES, variants=True)
    drawn = {row.id for row, _ in dialogues}
    dialogues[:0] = rows_by_id(database, folder, Dialogue, [row_id for row_id in edited if row_id not in drawn])
    seconds_left = players.BUDGET_SECONDS - sum(players.seconds_of(row) for row, _ in rejects)
    dialogues = players.within_budget(dialogues[:_DIALOGUES], seconds_left)

    cards = [card_for(row) for row, _ in [*dialogues, *rejects]]
    filters = {name: {card.facets[name] for card in cards} - {None} for name in (cards[0].facets if cards else ())}
    return {
        "examples": cards,
        "shown": {"dialogues": len(dialogues), "rejects": len(rejects), "reasons": reasons},
        "filters": {name: sorted(values, key=str) for name, values in filters.items() if len(values) > 1},
        "players": players.players_for([*dialogues, *rejects]),
    }
