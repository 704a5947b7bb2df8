"""What the fork server loads once for all its builds."""

import tonewright.backends.api_client
import tonewright.cli.app
import tonewright.flows.launch  # noqa: F401
from tonewright.qc.text import screen as script
from tonewright.qc.text import similarity, words

script._identifier()
similarity.TextIndex().matches("Warm.")
words.tokens("Warm.", "en")
