"""The embedded LLM on llama.cpp's real server, with a tiny model that never ends its reply."""

from contextlib import closing

import pytest
from support.tiny_llm import write_tiny_llm

from tonewright.errors import BadOutput
from tonewright.llm.base import Request
from tonewright.llm.embedded import EmbeddedLLM, EmbeddedLLMSettings
from tonewright.recipes.base import Rewording


@pytest.mark.parametrize(("needed", "allowed"), [(0, 20), (10, 20), (50, 50)])
def test_a_request_gets_the_room_that_its_reply_needs(tmp_path, needed, allowed):
    model = str(write_tiny_llm(tmp_path / "tiny.gguf"))
    settings = EmbeddedLLMSettings(kind="embedded", model=model, threads=1, concurrency=1, temperature=0, max_tokens=20)
    with closing(EmbeddedLLM("tiny", settings)) as llm:
        with pytest.raises(BadOutput, match="token limit"):
            llm.complete(Request([{"role": "user", "content": "Hi"}], Rewording, 0, needed))
        assert llm.usage["output_tokens"] == 3 * allowed  # three tries
