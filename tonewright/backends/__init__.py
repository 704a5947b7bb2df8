"""What all back ends share: identity, usage, the OpenAI transport, and turns on the cores."""
