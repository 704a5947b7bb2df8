"""How hosted services depart from OpenAI's protocol, as one table.

A parameter that any server refuses at run time is recognised and dropped by `llm/capabilities.py`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Provider:
    """One service's quirks.

    `flagged` and `endings` are recognised from any address, since a proxy may stand in between. The rest apply
    only under `domain`, because they mean something else on other servers.
    """

    domain: str = ""
    flagged: tuple[str, ...] = ()  # lower-case phrases of an error that blames the content of one prompt
    endings: tuple[str, ...] = ()  # its words for a reply that ended normally
    statuses: Mapping[str, int] = field(default_factory=dict)  # a phrase of an error, and the status that it means
    seed_field: str | None = "seed"  # None where a seed is refused or has no effect
    key_header: str | None = None  # where the key goes, besides Authorization


PROVIDERS = {
    "OpenAI": Provider(
        "api.openai.com",
        flagged=("content_policy_violation", "prompt was flagged"),
        endings=("stop",),
        statuses={"insufficient_quota": 402},
    ),
    "Anthropic": Provider(
        "api.anthropic.com",
        flagged=("content filtering policy",),
        endings=("end_turn", "stop_sequence"),
        statuses={"credit balance is too low": 402},
        seed_field=None,
    ),
    "Azure": Provider("azure.com", flagged=("content_filter", "content management policy"), key_header="api-key"),
    "DashScope": Provider(
        "aliyuncs.com", flagged=("data_inspection_failed", "datainspectionfailed"), statuses={"Arrearage": 402}
    ),
    "DeepSeek": Provider("api.deepseek.com", flagged=("content exists risk",)),
    "Gemini": Provider(
        "generativelanguage.googleapis.com", flagged=("prohibited_content",), statuses={"API key not valid": 401}
    ),
    "Mistral": Provider("api.mistral.ai", seed_field="random_seed"),
    "OpenRouter": Provider(
        "openrouter.ai", flagged=("moderation", "input was flagged", "flagged_input", "request blocked:")
    ),
    "Together": Provider("api.together.xyz", endings=("eos",)),
    "others": Provider(endings=("", "eos_token", "end", "complete", "completed", "finished", "normal")),
}
NORMAL_ENDINGS = frozenset(ending for provider in PROVIDERS.values() for ending in provider.endings)


def provider_at(url: str) -> Provider:
    host = f".{urlsplit(url).hostname}"
    return next((known for known in PROVIDERS.values() if host.endswith(f".{known.domain}")), PROVIDERS["others"])


def blames_the_content(error: str) -> bool:
    return any(phrase in error.lower() for provider in PROVIDERS.values() for phrase in provider.flagged)
