"""`slam_omni`: SLAM-Omni's JSON Lines, with the reply as CosyVoice tokens."""

from tonewright.audio.clip import decode
from tonewright.export.base import Format, TokenVocabulary
from tonewright.export.exchanges import Exchange, exchanges
from tonewright.export.omissions import LeftOut
from tonewright.export.output import Item

_LONGEST_QUERY = 30  # seconds; the loader cuts the rest off


class SlamOmni(Format):
    """Writes one record for each exchange. The earlier ones go before the user's words, where the loader finds them."""

    needs_tokens = True
    vocabulary = TokenVocabulary("SLAM-Omni", "CosyVoice-300M", per_second=50, size=4096)

    def add(self, item: Item) -> None:
        rounds = exchanges(item)
        last = self._tokens(rounds[-1])  # first, so that nothing is written for a dialogue that is left out
        for number in range(1, len(rounds)):
            try:
                self._write(item, rounds[:number], self._tokens(rounds[number - 1]))
            except LeftOut:
                item.notes.add("earlier_exchange")
        self._write(item, rounds, last)
        if item.row.think:
            item.notes.add("no_think")

    def _tokens(self, exchange: Exchange) -> list[int]:
        if exchange.user.flac is None:
            raise LeftOut("no_query_audio")
        if exchange.reply.flac is None:
            raise LeftOut("no_reply_audio")
        if decode(exchange.user.flac).duration > _LONGEST_QUERY:
            raise LeftOut("long_query")
        if not (tokens := self.output.tokens(exchange.reply.flac)):
            raise LeftOut("long_reply")
        return tokens

    def _write(self, item: Item, rounds: list[Exchange], tokens: list[int]) -> None:
        output, user, reply = self.output, rounds[-1].user, rounds[-1].reply
        history = "".join(f"USER: {one.user.text} ASSISTANT: {one.reply.text} " for one in rounds[:-1])
        record = {
            "key": f"{item.key}-{len(rounds)}",
            "dialogue_id": item.row.id,
            "round": len(rounds),
            "source_wav": output.absolute(output.clip(item, user.target, flac=user.flac)),
            "source_text": f"{history}<USER>: {user.text}" if history else user.text,
            "target_wav": output.absolute(output.clip(item, reply.target, flac=reply.flac)),
            "target_text": reply.text,
            "target_token": tokens,
        }
        output.record(f"{item.split}.jsonl", record)
