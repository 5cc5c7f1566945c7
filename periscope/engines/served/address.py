"""A server's URL as a user writes it, taken apart so that its secrets are never shown."""

import ipaddress
from dataclasses import dataclass, field
from typing import Self

import httpx2

from periscope.errors import InputError


@dataclass(frozen=True)
class Address:
    """Where a server is. Only `root` may be shown."""

    root: str
    loopback: bool
    login: tuple[str, str] | None = field(repr=False)
    query: tuple[tuple[str, str], ...] = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Accept a URL with or without its scheme, `/v1` and a trailing slash."""
        text = text.strip()
        try:
            url = httpx2.URL(text if "://" in text else f"http://{text}")
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
            raise InputError("The model server's URL must look like http://localhost:8000.")
        path = url.path.rstrip("/").removesuffix("/v1")
        return cls(
            root=f"{url.scheme}://{url.netloc.decode()}{path}",
            loopback=_is_loopback(url.host),
            login=(url.username, url.password) if url.userinfo else None,
            query=tuple(url.params.multi_items()),
        )


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    # Servers print 0.0.0.0 as their address, and users copy it.
    return address.is_loopback or address.is_unspecified
