"""nginx on many loopback addresses."""

import shutil
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import trustme
import xxhash

from benchmarks.speed.relay import relaying

HOSTS = [f"127.0.1.{number}" for number in range(1, 201)]
ROUND_TRIP_S = 0.05  # to a distant origin

_CONFIGURATION = """
daemon off; master_process off; pid {root}/nginx.pid; error_log {root}/error.log;
worker_rlimit_nofile 8192;
events {{ worker_connections 4096; }}
http {{
    {temporary}
    log_format brief '$status $uri';
    access_log {root}/access.log brief;
    default_type text/html;
    keepalive_requests 100000;
    server {{
        {listeners}
        {tls}
        root {root}/www/$server_addr;
        location = /robots.txt {{ return 200 "User-agent: *\\nAllow: /\\n"; }}
        location /bare/ {{ etag off; if_modified_since off; add_header Last-Modified ""; }}
    }}
}}
"""


class Origin:
    """Pages under /bare/ are served without validators."""

    def __init__(self, root: Path, port: int, ca_file: Path | None) -> None:
        self._root = root
        self._port = port
        self.ca_file = ca_file  # of the authority behind its certificate, if it speaks TLS

    def url(self, host: str, path: str) -> str:
        return f"{'https' if self.ca_file else 'http'}://{host}:{self._port}{path}"

    def publish(self, pages: Mapping[tuple[str, str], bytes]) -> list[str]:
        """By (host, path). Equal bodies share a file, and so their validators."""
        for (host, path), body in pages.items():
            file = self._root / "bodies" / xxhash.xxh3_128_hexdigest(body)
            if not file.exists():
                file.write_bytes(body)
            link = self._root / "www" / host / path.lstrip("/")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(file)
        return [self.url(*place) for place in pages]

    def served(self) -> Counter[int]:
        """Answers for pages since the last call, by status."""
        log = self._root / "access.log"
        lines = log.read_text().splitlines()
        log.write_text("")
        return Counter(int(line[:3]) for line in lines if not line.endswith("/robots.txt"))


@contextmanager
def serving(root: Path, *, distant: bool = False) -> Iterator[Origin]:
    """A `distant` origin speaks TLS, and is ROUND_TRIP_S away."""
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if nginx is None:
        raise SystemExit("the benchmarks need nginx: install Debian's nginx-light")
    (root / "bodies").mkdir(parents=True)
    port, ca_file = _free_port(), root / "ca.pem" if distant else None
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (root / "nginx.conf").write_text(
        _CONFIGURATION.format(
            root=root,
            temporary=" ".join(f"{kind}_temp_path {root}/{kind};" for kind in kinds),
            listeners=" ".join(f"listen {host}:{port}{' ssl' * distant};" for host in HOSTS),
            tls=_certify(ca_file, root / "server.pem") if ca_file else "",
        )
    )
    with ExitStack() as stack:
        command = [nginx, "-e", root / "error.log", "-c", root / "nginx.conf"]
        server = stack.enter_context(subprocess.Popen(command))
        stack.callback(server.terminate)
        while not (root / "nginx.pid").exists():
            if server.poll() is not None:
                raise SystemExit("nginx did not start")
            time.sleep(0.05)
        if distant:
            port, to_port = _free_port(), port
            stack.enter_context(relaying(HOSTS, port, to_port, ROUND_TRIP_S))
        yield Origin(root, port, ca_file)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOSTS[0], 0))
        return int(probe.getsockname()[1])


def _certify(ca_file: Path, file: Path) -> str:
    """Make an authority, and one certificate for all the hosts. Returns nginx's lines for it."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(str(ca_file))
    authority.issue_cert(*HOSTS).private_key_and_cert_chain_pem.write_to_path(str(file))
    return f"ssl_protocols TLSv1.3; ssl_certificate {file}; ssl_certificate_key {file};"
