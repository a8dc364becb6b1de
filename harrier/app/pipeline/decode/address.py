"""Stream addresses: which are allowed, and how to show them without their secrets."""

from urllib.parse import urlsplit

from harrier.app.pipeline.decode.media import MediaError

SCHEMES = ("rtsp", "rtsps")
MAX_URL_LENGTH = 2000


def check_stream_url(url: str) -> None:
    """Raises MediaError unless the URL is an RTSP or RTSPS address. The message never repeats the URL."""
    if not url.startswith(tuple(f"{scheme}://" for scheme in SCHEMES)):
        raise MediaError("A stream's address must start with rtsp:// or rtsps://.")
    if len(url) > MAX_URL_LENGTH:
        raise MediaError(f"A stream's address can have at most {MAX_URL_LENGTH} characters.")
    if not url.isprintable() or " " in url:
        raise MediaError("A stream's address cannot hold spaces or line breaks. Write a space as %20.")
    try:
        parts = urlsplit(url)
        valid = parts.hostname and parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        valid = False
    if not valid:
        raise MediaError(
            "A stream's address looks like rtsp://user:password@host:8554/path. "
            "In a password, write / as %2F, ? as %3F and # as %23."
        )


def tidy_url(typed: str) -> str:
    """A phone's keyboard adds a capital and a space."""
    scheme, separator, rest = typed.strip().partition("://")
    return scheme.lower() + separator + rest


def public_url(url: str) -> str:
    """A checked address without its user, password, path and query, any of which may be secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{'/…' if parts.path.strip('/') else ''}"
