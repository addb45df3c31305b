"""This machine's addresses, read from its interfaces. No other host is contacted."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address

import psutil

LOOPBACK = "127.0.0.1"
EVERYWHERE = "0.0.0.0"
_VIRTUAL = ("docker", "br-", "bridge", "veth", "virbr", "vmnet", "vbox", "utun", "tun")


def is_loopback(host: str) -> bool:
    address = _parsed(host)
    return address.is_loopback if address else host == "localhost"


def is_everywhere(host: str) -> bool:
    address = _parsed(host)
    return address.is_unspecified if address else not host


def get_local_host(address: str) -> str:
    """Return the host at which this machine reaches a server that is bound to `address`."""
    return LOOPBACK if is_everywhere(address) else address


def network_addresses() -> list[str]:
    """Where other machines may reach this one, the likeliest first."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), ip_address(one.address).is_link_local, one.address)
        for name, own in psutil.net_if_addrs().items()
        for one in own
        if name in up and one.family == socket.AF_INET and not is_loopback(one.address)
    ]
    return [address for *_, address in sorted(found)]


def machine_names() -> set[str]:
    name = socket.gethostname().lower()
    return {name, f"{name.partition('.')[0]}.local"}


def _parsed(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        address = ip_address(host)
        return getattr(address, "ipv4_mapped", None) or address
    return None
