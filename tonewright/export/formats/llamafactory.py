"""`llamafactory`: LLaMA-Factory's ShareGPT layout, and the `dataset_info.json` that it needs."""

import json
from typing import Any

from tonewright.export.chat import Chat, ChatFormat
from tonewright.export.output import Item, Output

_TAGS = {
    "role_tag": "role",
    "content_tag": "content",
    "user_tag": "user",
    "assistant_tag": "assistant",
    "observation_tag": "observation",
    "function_tag": "function_call",
    "system_tag": "system",
}


class LlamaFactory(ChatFormat):
    """Writes ShareGPT conversations, with audio paths relative to the export."""

    @staticmethod
    def clip_path(output: Output, item: Item, target: str) -> str:
        return output.clip(item, target)  # found from `dataset_dir`

    @staticmethod
    def record(output: Output, item: Item, chat: Chat) -> dict[str, Any]:
        messages: list[dict[str, str]] = []
        for message in chat.messages:
            if message.calls:  # the words before the marks are kept as the lead-in
                calls = json.dumps(message.calls, ensure_ascii=False)
                messages.append({"role": "function_call", "content": f"{message.text}<tool_call>{calls}</tool_call>"})
            elif message.role == "tool" and messages[-1]["role"] == "observation":
                messages[-1]["content"] += "\n" + message.text
            else:
                messages.append(
                    {"role": "observation" if message.role == "tool" else message.role, "content": message.text}
                )
        return {
            "id": item.row.id,
            "messages": messages,
            "audios": [LlamaFactory.clip_path(output, item, target) for target in chat.clips],
            "tools": json.dumps(chat.tools, ensure_ascii=False) if chat.tools else "",
        }

    def finish(self) -> None:
        # No split has a hyphen in its name, so `questions-train` is never a split's.
        info = {name.removesuffix(".jsonl").replace("/", "-"): entry(name) for name in self.output.records}
        self.output.document("dataset_info.json", info)


def entry(file_name: str, ranking: bool = False) -> dict[str, Any]:
    columns = ["messages", "audios", "tools", *(["chosen", "rejected"] if ranking else [])]
    return {
        "file_name": file_name,
        "formatting": "sharegpt",
        "ranking": ranking,
        "columns": {column: column for column in columns},
        "tags": _TAGS,
    }
