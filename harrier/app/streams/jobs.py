from datetime import timedelta

from harrier.app.store.columns import now
from harrier.app.streams import service
from harrier.app.streams.claiming import claim_log
from harrier.app.streams.filing import file_pieces
from harrier.app.streams.revisiting import revisit
from harrier.app.streams.tables import Stream
from harrier.app.streams.watcher import watch
from harrier.app.work import leases
from harrier.app.work.run import JobKind, Run

PLACE_EVERY = timedelta(seconds=15)


def place(run: Run) -> None:
    with run.saving() as (db, incident):
        stream = db.get_one(Stream, run.job.subject_id)
        if stream.placed_at and timedelta(0) < (waited := now() - stream.placed_at) < PLACE_EVERY:
            leases.postpone(db, run.job, (PLACE_EVERY - waited).total_seconds())
        else:
            stream.placed_at = now()
            service.place_again(db, incident, stream)
            leases.finish(db, run.job)


JOBS = {
    service.WATCH: JobKind("live", watch),
    service.FILE: JobKind("files", file_pieces),
    service.REVISIT: JobKind("files", revisit),
    service.PLACE: JobKind("alerts", place),
    service.CLAIM_LOG: JobKind("files", claim_log),
}
