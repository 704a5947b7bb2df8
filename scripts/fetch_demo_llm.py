"""Download and convert the demo's LLM ahead of its first use, and print where it is cached."""

from tonewright.config.loader import load_spec
from tonewright.llm.embedded import EmbeddedLLM
from tonewright.pipeline.planning.plan import make_plan

if __name__ == "__main__":
    for llm in make_plan(load_spec("demo")).backends.llms.values():
        assert isinstance(llm, EmbeddedLLM)
        print(llm.weights())
