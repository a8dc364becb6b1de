"""Any moment of a file or stream, as pixels, a picture or a clip. The decoding is done in child processes."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import cv2
import numpy as np
from fastapi import Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from harrier.app.footage.service import file_of
from harrier.app.footage.tables import Footage
from harrier.app.frames.clips import clip_around
from harrier.app.frames.pictures import Pictures
from harrier.app.pipeline.decode.decoders import Decoders
from harrier.app.pipeline.decode.media import Pixels
from harrier.app.pipeline.pictures import jpeg
from harrier.app.refusals import Invalid, NotFound
from harrier.app.settings import Settings
from harrier.app.streams.recording import locate
from harrier.app.streams.tables import Stream
from harrier.app.web.files import UNCHANGING, stored_file

MAX_ORIGINAL_BYTES = 30 * 2**20
MAX_SIDE_PX = 8192
DECODING_AT_ONCE = 2

Source = Footage | Stream
Result = TypeVar("Result")


class Media:
    def __init__(self, settings: Settings, decoders: Decoders) -> None:
        self._settings, self._decoders = settings, decoders
        self._turns = asyncio.Semaphore(DECODING_AT_ONCE)

    async def in_turn(self, decode: Callable[..., Result], *arguments: Any) -> Result:
        async with self._turns:
            return await run_in_threadpool(decode, *arguments)

    def pixels(self, source: Source, time_s: float | None) -> Pixels:
        """Upright, at the source's own size."""
        if isinstance(source, Stream) and (kept := self._pictures(source).find(source.id, time_s)):
            return np.asarray(cv2.imdecode(np.fromfile(kept, np.uint8), cv2.IMREAD_COLOR), np.uint8)
        return self._decoders.picture(*self._in_file(source, time_s))

    def orientation(self, source: Source) -> int:
        return self._decoders.probe(file_of(self._settings, source)).orientation if isinstance(source, Footage) else 1

    def clip(self, source: Source, time_s: float) -> bytes:
        if isinstance(source, Footage) and source.kind == "photo":
            raise Invalid(f"{source.name} is not a video.")
        return self._decoders.call(clip_around, *self._in_file(source, time_s))

    def ready_picture(self, source: Source, time_s: float | None) -> Path | None:
        """A JPEG of the moment, if there is one that needs no decoding."""
        if cached := self._pictures(source).find(source.id, time_s):
            return cached
        if isinstance(source, Footage) and source.codec == "jpeg" and source.size_bytes <= MAX_ORIGINAL_BYTES:
            return file_of(self._settings, source)
        return None

    async def picture(self, source: Source, time_s: float | None) -> Response:
        if ready := self.ready_picture(source, time_s):
            return stored_file(ready)

        def decode() -> bytes:
            encoded = jpeg(self.pixels(source, time_s), MAX_SIDE_PX)
            self._pictures(source).cache(source.id, time_s, encoded)
            return encoded

        return Response(await self.in_turn(decode), headers=UNCHANGING, media_type="image/jpeg")

    def _pictures(self, source: Source) -> Pictures:
        return Pictures(self._settings, source.incident_id)

    def _in_file(self, source: Source, time_s: float | None) -> tuple[Path, float | None]:
        if isinstance(source, Footage):
            return file_of(self._settings, source), time_s
        recorded = locate(self._settings, source.incident_id, source.id, time_s or 0)
        if recorded is None:
            raise NotFound("That moment of the stream was not recorded.")
        return recorded


async def _media(request: Request) -> Media:
    return request.app.state.media


Decoding = Annotated[Media, Depends(_media)]
