"""Failures on the way through `network.proxy`, worded so that nobody takes them for the server's."""

import contextlib
from collections.abc import Iterator

from secure_exec_cli.errors import OpError
from secure_exec_cli.policy.urls import Url

WANTS_CREDENTIALS = 407


def refusal(status: int, url: Url) -> OpError:
    hint = ". It wants credentials, which are not supported" if status == WANTS_CREDENTIALS else ""
    return OpError("ERR_PROXY_TUNNEL", f"it answered {status} for {url.origin}{hint}", statusCode=status)


@contextlib.contextmanager
def blaming(proxy: Url | None) -> Iterator[None]:
    try:
        yield
    except OpError as error:
        if proxy is None:
            raise
        message = f"The proxy {proxy.origin} (network.proxy) failed: {error.message}"
        raise OpError(error.code, message, name=error.name, **error.details) from None
