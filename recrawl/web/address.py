"""Where a server listens, and by which names it may be reached."""

import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from recrawl.config.settings import check_web_url


@dataclass(frozen=True, slots=True)
class Address:
    """The host that a server listens on, and its public address if it has one."""

    host: str
    public: str | None = None  # as visitors see it through a reverse proxy

    def __post_init__(self) -> None:
        object.__setattr__(self, "public", self.public and check_web_url(self.public))

    @property
    def is_shared(self) -> bool:
        return self.public is not None or not _is_loopback(self.host)

    @property
    def prefix(self) -> str:
        """The path under which every address stands, without a final slash."""
        return urlsplit(self.public or "").path.rstrip("/")

    @property
    def is_https(self) -> bool:
        return (self.public or "").startswith("https:")

    def to_open(self, port: int) -> str:
        """The address to give to a browser."""
        ip = _as_ip(self.host)
        name = socket.gethostname() if ip and ip.is_unspecified else self.host
        return self.public or f"http://{f'[{name}]' if ':' in name else name}:{port}/"

    def answers_to(self, host_header: str) -> bool:
        """Whether a name is this server's own, and not a stranger's that points at this machine."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        if _is_loopback(name) or (self.public and name == urlsplit(self.public).hostname):
            return True
        machine = socket.gethostname().lower()
        own = (self.host.lower(), machine, f"{machine}.local")
        return not _is_loopback(self.host) and (name in own or _as_ip(name) is not None)

    def is_own_origin(self, origin: str, host_header: str) -> bool:
        public = urlsplit(self.public or "")
        return origin.lower() in (
            f"http://{host_header}".lower(),
            f"{public.scheme}://{public.netloc}".lower(),
        )


def _as_ip(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    ip = _as_ip(name)
    return name == "localhost" or bool(ip and ip.is_loopback)
