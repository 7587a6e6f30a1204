"""Bounds a request's body while it arrives, so that too much is refused before it costs anything."""

import asyncio
import tempfile
import time
from pathlib import Path
from typing import Any

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.types import Message

from fewlabels_core.errors import InvalidInput, TooLarge
from fewlabels_core.settings import Settings
from fewlabels_core.storage.disk_space import require_room

MAX_JSON_BYTES, MAX_PUBLIC_BYTES = 4 * 2**20, 2**15
# For a body that carries texts.
MAX_TEXTS_BYTES = 32 * 2**20
# Parsing holds up every other request, and its time goes by the values. Commas and brackets count them.
MAX_JSON_VALUES = 100_000
# A body may keep the server waiting so long, and a second more for each of these bytes.
BODY_SECONDS, SLOWEST_BYTES = 60, 1000
# A form's boundaries and options, around a file that has a limit of its own.
_ENVELOPE_BYTES = 2**16


def limited_json(request: Request, is_signed_in: bool, model: Any) -> Request:
    if is_signed_in:
        limit = getattr(model, "max_bytes", None) or MAX_JSON_BYTES
        return _limited(request, limit, 0, "the limit for JSON", MAX_JSON_VALUES)
    return _limited(request, MAX_PUBLIC_BYTES, 0, "the limit without a token")


async def read_form(request: Request, model: Any) -> Request:
    """A request whose form is read already, with its files spooled to disk."""
    settings: Settings = request.app.state.backend.settings
    setting = getattr(model, "file_limit", None)
    name = setting or "max_upload_bytes"
    slack = _ENVELOPE_BYTES if setting else 0
    request = _limited(request, getattr(settings, name), slack, f"FEWLABELS_{name.upper()}")
    # The form is spooled there.
    require_room(Path(tempfile.gettempdir()), int(request.headers.get("content-length", 0)))
    most = settings.max_files_per_request
    try:
        await request.form(max_files=most, max_part_size=MAX_JSON_BYTES)
    except HTTPException as error:
        if "Too many files" in error.detail:
            raise TooLarge(
                f"The request has more than {most:,} files (FEWLABELS_MAX_FILES_PER_REQUEST)."
            ) from None
        raise
    except ValueError as error:
        raise InvalidInput(f"The body is not a valid form: {error}") from None
    return request


class _ValueCounter:
    """Counts the commas and brackets of JSON as it arrives, but for those in its strings."""

    def __init__(self) -> None:
        self._count, self._in_string, self._escape, self._is_wide = 0, False, b"", False

    def after(self, chunk: bytes) -> int:
        # In UTF-16, which the parser takes too, a byte that looks like a quote may be none.
        self._is_wide |= b"\0" in chunk
        if not self._is_wide:
            bare = (self._escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
            parts, self._escape = bare.split(b'"'), b"\\" if bare.endswith(b"\\") else b""
            chunk = b"".join(parts[self._in_string :: 2])
            self._in_string ^= len(parts) % 2 == 0
        self._count += sum(map(chunk.count, b",[{"))
        return self._count


def _limited(request: Request, limit: int, slack: int, name: str, most_values: int | None = None) -> Request:
    received, values, patience, is_whole = 0, _ValueCounter(), float(BODY_SECONDS), False

    def check(size: int) -> None:
        if size > limit + slack:
            raise TooLarge(f"The request is larger than {limit:,} bytes ({name}).")

    async def receive() -> Message:
        nonlocal received, patience, is_whole
        started = time.monotonic()
        try:
            # After the body, this waits for the client to leave.
            async with asyncio.timeout(None if is_whole else patience):
                message = await request.receive()
        except TimeoutError:
            raise HTTPException(408, "The request's body came too slowly.", {"Connection": "close"}) from None
        body, is_whole = message.get("body", b""), not message.get("more_body")
        patience = min(BODY_SECONDS, patience - (time.monotonic() - started) + len(body) / SLOWEST_BYTES)
        check(received := received + len(body))
        if most_values and values.after(body) > most_values:
            raise TooLarge(f"The request has more than {most_values:,} values (the limit for JSON).")
        return message

    check(int(request.headers.get("content-length", 0)))
    return Request(request.scope, receive)
