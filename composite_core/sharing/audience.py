"""Who a server is for, from how it was started."""

import os
from dataclasses import dataclass, field

from composite_core.sharing import addresses

PASSWORD_VARIABLE = "COMPOSITES_PASSWORD"
STUDIES_VARIABLE = "COMPOSITES_SHARE"


@dataclass(frozen=True)
class Audience:
    """`address` is what the server binds. `name` is a further host name that leads to it.

    `studies` are those that were chosen for a class, if any were.
    """

    address: str = addresses.LOOPBACK
    name: str = ""
    studies: tuple[str, ...] = ()
    password: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls, address: str, name: str) -> Audience:
        studies = map(str.strip, os.environ.get(STUDIES_VARIABLE, "").split(","))
        local = addresses.is_loopback(name) or addresses.is_everywhere(name)
        password = os.environ.get(PASSWORD_VARIABLE, "")
        return cls(address, "" if local else name.lower(), tuple(filter(None, studies)), password)

    @property
    def environment(self) -> dict[str, str]:
        """Other users of a machine can read a command line, but not this."""
        return {STUDIES_VARIABLE: ",".join(self.studies), PASSWORD_VARIABLE: self.password}

    @property
    def is_wide(self) -> bool:
        """Whether other machines can connect, directly or through a proxy."""
        return bool(self.name) or not addresses.is_loopback(self.address)

    @property
    def is_class(self) -> bool:
        """Whether the dashboard is read-only."""
        return bool(self.studies) or (self.is_wide and not self.password)

    @property
    def hosts(self) -> list[str]:
        """What a link can name, the likeliest first."""
        if self.name or not addresses.is_everywhere(self.address):
            return [self.name or self.address]
        return addresses.network_addresses() or [addresses.LOOPBACK]

    def answers_to(self, host: str) -> bool:
        """Any web page can point a name of its own at this machine, and read what it serves."""
        if addresses.is_loopback(host):
            return True
        return self.is_wide and (host in self.hosts or host in addresses.machine_names())


def link(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
