"""Takes paths that hold parameters or a key out of the addresses that are shown for streams."""

import json
import re

import sqlalchemy as sa
from alembic import op

revision = "hidden_paths"
down_revision = "live_streams"

streams = sa.table("streams", sa.column("id"), sa.column("shown_url"))
events = sa.table("events", sa.column("incident_id"), sa.column("id"), sa.column("type"), sa.column("data"))


def _hidden(url: str) -> str:
    """A plain path stays: an archive has no other record of it."""
    return re.sub(r"^(\w+://[^/]*)/.*(=|[^/]{12}).*", r"\1/…", url)


def upgrade() -> None:
    db = op.get_bind()
    for stream_id, url in db.execute(sa.select(streams)).all():
        db.execute(streams.update().where(streams.c.id == stream_id).values(shown_url=_hidden(url)))
    of_streams = events.c.type.in_(("stream.created", "stream.updated", "stream.deleted"))
    for incident_id, event_id, _, text in db.execute(sa.select(events).where(of_streams)).all():
        if (data := json.loads(text)).get("url"):
            hidden = json.dumps(data | {"url": _hidden(data["url"])}, ensure_ascii=False, separators=(",", ":"))
            this = events.c.incident_id == incident_id, events.c.id == event_id
            db.execute(events.update().where(*this).values(data=hidden))
