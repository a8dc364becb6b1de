"""One poll of the database for all of a process's sockets. Each socket reads at its own pace."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

from sqlalchemy import bindparam, select
from sqlalchemy.exc import SQLAlchemyError

from harrier.app.accounts.credentials import still_valid
from harrier.app.events.service import BATCH, messages_after
from harrier.app.incidents.tables import Incident
from harrier.app.store.database import Database

POLL_S = 0.04
CREDENTIALS_S = 1.0  # they are also checked before any news is sent
LATEST_EVENTS = select(Incident.id, Incident.last_event_id).where(Incident.id.in_(bindparam("ids")))
log = logging.getLogger(__name__)

News = dict[str, list[tuple[int, str]]]


@dataclass(eq=False)
class Listener:
    credential_id: str
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    expelled: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class Feed:
    last_id: int
    recent: deque[tuple[int, str]] = field(default_factory=lambda: deque(maxlen=2 * BATCH))
    listeners: set[Listener] = field(default_factory=set)


class Hub:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._feeds: dict[str, Feed] = {}
        self._checked_at = 0.0

    @property
    def listeners(self) -> int:
        return sum(len(feed.listeners) for feed in list(self._feeds.values()))

    @contextmanager
    def listening(self, incident: Incident, credential_id: str) -> Iterator[Listener]:
        feed = self._feeds.setdefault(incident.id, Feed(incident.last_event_id))
        listener = Listener(credential_id)
        feed.listeners.add(listener)
        try:
            yield listener
        finally:
            feed.listeners.remove(listener)
            if not feed.listeners:
                del self._feeds[incident.id]

    async def messages(self, incident_id: str, listener: Listener, after: int) -> AsyncIterator[str]:
        feed = self._feeds[incident_id]
        while True:
            while (behind := feed.last_id - after) <= 0:
                listener.wake.clear()
                await listener.wake.wait()
            if behind <= len(feed.recent):
                batch = list(islice(feed.recent, len(feed.recent) - behind, None))
            else:
                batch = await asyncio.to_thread(self._stored, incident_id, after)
            if not batch:  # the incident was deleted
                return
            after = batch[-1][0]
            for _, text in batch:
                yield text

    async def run(self) -> None:
        while True:
            await asyncio.sleep(POLL_S)
            try:
                if self._feeds:
                    await self._poll()
            except SQLAlchemyError as error:
                log.warning("Cannot read events: %s", error)
                await asyncio.sleep(1)

    async def _poll(self) -> None:
        feeds = dict(self._feeds)
        asked = {listener.credential_id for feed in feeds.values() for listener in feed.listeners}
        last_ids = {incident_id: feed.last_id for incident_id, feed in feeds.items()}
        due = time.monotonic() - self._checked_at > CREDENTIALS_S
        if not (answer := await asyncio.to_thread(self._read, last_ids, asked, due)):
            return
        (news, valid), self._checked_at = answer, time.monotonic()
        revoked = asked - valid
        for incident_id, feed in feeds.items():
            if batch := news.get(incident_id):
                feed.recent.extend(batch)
                feed.last_id = batch[-1][0]
            for listener in feed.listeners:
                if incident_id not in news or listener.credential_id in revoked:
                    listener.expelled.set()
                elif batch:
                    listener.wake.set()

    def _read(self, last_ids: dict[str, int], asked: set[str], due: bool) -> tuple[News, set[str]] | None:
        """None while there is nothing to send, which is most of the time and must cost little."""
        with self._database.read() as db:
            latest = dict(db.execute(LATEST_EVENTS, {"ids": list(last_ids)}).all())
            if latest == last_ids and not due:
                return None
            news = {incident_id: messages_after(db, incident_id, last_ids[incident_id]) for incident_id in latest}
            return news, still_valid(db, asked)

    def _stored(self, incident_id: str, after: int) -> list[tuple[int, str]]:
        with self._database.read() as db:
            return messages_after(db, incident_id, after)
