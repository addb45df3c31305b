"""The token and the cookie of a dashboard, derived from the account's secret key."""

import base64
import hmac
import json
from dataclasses import dataclass, field
from typing import Self

from composite_core.sharing.audience import Audience, link

TOKEN_PARAMETER = "token"
_TOKEN_LENGTH = 16
"""Base32 characters: 80 bits, and short enough to type from a projector."""


@dataclass(frozen=True)
class Credentials:
    """What authenticates a request. Exactly one of `token` and `password` is not empty."""

    token: str = field(repr=False)
    password: str = field(repr=False)
    cookie_name: str
    cookie_value: str = field(repr=False)

    @classmethod
    def from_secret_key(cls, secret_key: bytes, audience: Audience) -> Self:
        """Derive credentials that depend on what they grant, and not on the port or the process.

        They therefore survive a restart, and are invalid on a dashboard with other permissions,
        other shared studies or another password. Browsers send a host's cookies to all its ports,
        so the cookie's name is derived too.
        """
        permissions = [audience.is_class, sorted(set(audience.studies)), audience.password]

        def derive_value(purpose: str) -> str:
            mac = hmac.digest(secret_key, json.dumps([purpose, permissions]).encode(), "sha256")
            return base64.b32encode(mac).decode().lower().rstrip("=")

        return cls(
            token="" if audience.password else derive_value("token")[:_TOKEN_LENGTH],
            password=audience.password,
            cookie_name=f"composites-{derive_value('cookie name')[:8]}",
            cookie_value=derive_value("cookie value"),
        )

    def build_link(self, host: str, port: int) -> str:
        """Return the dashboard's URL, with the token unless a password replaces it."""
        return link(host, port) + (f"/?{TOKEN_PARAMETER}={self.token}" if self.token else "")
