"""What the clients of outside services must know about an address."""

from urllib.parse import urlsplit

THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def avoids_proxy(url: str) -> bool:
    """Whether to ignore `http_proxy`: a proxy cannot reach this machine's own server, and would read the key."""
    parts = urlsplit(url)
    return parts.scheme == "http" and parts.hostname in THIS_MACHINE
