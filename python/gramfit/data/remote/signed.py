"""Ranges of S3 objects by signed URLs, which take under half the CPU time that s3fs does."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

REQUESTS_AT_ONCE = 16

# Who asks, and where. Any other option may shape the request or the connection.
_PLAIN_OPTIONS = {
    *("key", "secret", "token", "profile", "anon", "endpoint_url", "client_kwargs", "region_name"),
    *("aws_access_key_id", "aws_secret_access_key", "aws_session_token"),
}
_SIGNED_SECONDS, _TIMEOUT_SECONDS = 600, 15


class SignedRanges:
    """A short cut. What it does not deliver is left to the store, which knows how to explain."""

    def __init__(self, store: Any) -> None:
        self._signer = _signer_for(store) if _is_plain_s3(store) else None
        self._has_worked = False

    def fetch(self, key: str, start: int, stop: int) -> bytes | None:
        if (signer := self._signer) is None:
            return None
        with suppress(Exception):  # Its text may hold the signature.
            address = _signed(signer, key, time.time() // _SIGNED_SECONDS)
            authorities = signer.session.get_config_variable("ca_bundle")
            pool = _connections(authorities or os.getenv("REQUESTS_CA_BUNDLE"), os.getpid())
            if (found := _get(pool, address, start, stop)) is not None:
                self._has_worked = True
                return found
        if not self._has_worked:  # Some buckets refuse signed URLs.
            self._signer = None
        return None


def _signer_for(store: Any) -> Any:
    """Left to itself, botocore signs URLs by version 2, which many stores no longer take."""
    version = {"signature_version": "s3v4"}
    return type(store)(**store.storage_options, session=store.session, config_kwargs=version)


@lru_cache(REQUESTS_AT_ONCE)
def _signed(signer: Any, key: str, _period: float) -> str:
    return str(signer.sign(key, expiration=2 * _SIGNED_SECONDS))


def _is_plain_s3(store: Any) -> bool:
    from urllib.parse import urlsplit
    from urllib.request import getproxies, proxy_bypass

    if type(store).__name__ != "S3FileSystem":
        return False
    endpoint = store.endpoint_url or store.client_kwargs.get("endpoint_url") or ""
    has_proxy = bool({"http", "https"} & set(getproxies()))
    if has_proxy and not (endpoint and proxy_bypass(urlsplit(endpoint).netloc)):
        return False
    return {*store.storage_options, *store.client_kwargs} <= _PLAIN_OPTIONS


def _get(pool: Any, address: str, start: int, stop: int) -> bytes | None:
    headers = {"Range": f"bytes={start}-{stop - 1}"}
    with pool.request(
        "GET", address, headers=headers, redirect=False, preload_content=False
    ) as response:
        # A server that ignored the range would send the whole object.
        if not response.headers.get("Content-Range", "").startswith(f"bytes {start}-{stop - 1}/"):
            return None
        found: bytes = response.read(decode_content=False)
    return found if len(found) == stop - start else None


@cache
def _connections(authorities: str | None, _process: int) -> Any:
    """A forked process must not share its parent's."""
    import ssl

    import urllib3

    return urllib3.PoolManager(
        ssl_context=ssl.create_default_context(cafile=authorities),
        maxsize=REQUESTS_AT_ONCE,
        retries=False,
        timeout=_TIMEOUT_SECONDS,
    )
