"""`swift`: ms-swift's `messages` and `audios`."""

import json
from typing import Any

from tonewright.export.chat import Chat, ChatFormat
from tonewright.export.output import Item, Output


class Swift(ChatFormat):
    """Writes ms-swift conversations, with absolute audio paths."""

    @staticmethod
    def clip_path(output: Output, item: Item, target: str) -> str:
        return output.absolute(output.clip(item, target))

    @staticmethod
    def record(output: Output, item: Item, chat: Chat) -> dict[str, Any]:
        messages = []
        for message in chat.messages:
            if message.text or not message.calls:
                role = "tool_response" if message.role == "tool" else message.role
                messages.append({"role": role, "content": message.text})
            messages += [
                {"role": "tool_call", "content": json.dumps(call, ensure_ascii=False)} for call in message.calls
            ]
        return {
            "id": item.row.id,
            "messages": messages,
            "audios": [Swift.clip_path(output, item, target) for target in chat.clips],
            # Never null or absent: `datasets` fixes the columns and their types from the first lines that it reads.
            "tools": json.dumps([{"type": "function", "function": tool} for tool in chat.tools], ensure_ascii=False),
        }
