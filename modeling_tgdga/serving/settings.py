"""The settings of the server. This module imports no optional dependency."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ServerSettings:
    """Access rules and limits.

    Attributes:
        api_key: The bearer token that requests must have, if any.
        allowed_hosts: The lowercase host names that `Host` and `Origin` may name, besides `localhost`.
        max_body_bytes: The size limit of a request body.
        max_requests: The maximum number of summarization requests that are queued or running.
        batch_size: The maximum row count of a batch.
        body_timeout: The seconds after which a request whose body has stopped arriving is refused.
    """

    api_key: str | None = field(default=None, repr=False)
    allowed_hosts: frozenset[str] = frozenset()
    max_body_bytes: int = 64_000_000
    max_requests: int = 64
    batch_size: int = 16
    body_timeout: float = 30
