"""What a sandboxed program may reach."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from reviewproof.sandbox.network.endpoints import Endpoint
from reviewproof.sandbox.network.relay import Login

_PRIVATE = tuple(
    map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"))
)
# Beside link-local addresses: "this host", and clouds' metadata services in the private ranges.
_NEVER = tuple(map(ip_network, ("0.0.0.0/8", "::/128", "100.100.100.200/32", "fd00:ec2::/32")))
_NAT64 = ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class Access:
    """`listed` is the user's own choice, and is reached wherever it is.

    With `public`, so is every public address. `indexes` are package indexes that a repository
    names. They may be on a private network, but only for downloads. The proxy adds `logins` to
    downloads from their stand-ins.
    """

    listed: Sequence[Endpoint] = ()
    public: bool = False
    indexes: Sequence[Endpoint] = ()
    logins: Sequence[Login] = ()

    def lists(self, target: Endpoint) -> bool:
        return any(rule.admits(target) for rule in self.listed)

    def admits(self, target: Endpoint, address: str, method: str) -> bool:
        """Whether a request to an unlisted `target`, whose host is at `address`, may go ahead."""
        ip = _unwrapped(ip_address(address))
        if not self.public or ip.is_link_local or ip.is_multicast or any(ip in n for n in _NEVER):
            return False
        if not ip.is_loopback and not any(ip in network for network in _PRIVATE):
            return True
        # What passes through a tunnel can't be seen, so none leads to this machine.
        is_download = method in ("GET", "HEAD") or (method == "CONNECT" and not ip.is_loopback)
        return is_download and target in self.indexes


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 address stands for, if it does."""
    if isinstance(ip, IPv4Address):
        return ip
    return IPv4Address(ip.packed[-4:]) if ip.ipv4_mapped or ip in _NAT64 else ip
