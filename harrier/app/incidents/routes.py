from fastapi import APIRouter
from sqlalchemy import select

from harrier.app.accounts.access import Coordinator, Viewer
from harrier.app.coverage.service import rebuild
from harrier.app.events.service import emit
from harrier.app.incidents.schemas import IncidentChange, IncidentOut, LogEntryOut, ModelOut, NewIncident
from harrier.app.incidents.service import KnownIncident, check_model, lock_incident, record
from harrier.app.incidents.tables import Incident, LogEntry
from harrier.app.rescans.service import request_rescans, restart_colours
from harrier.app.sightings.service import apply_sensitivity, keep_pictures
from harrier.app.store.paging import Page, Paging, page_of
from harrier.app.streams.service import stop_all_on_closing
from harrier.app.web.dependencies import Config, Store
from harrier.model.runtime.catalogue import list_models

router = APIRouter(prefix="/api", tags=["incidents"])


@router.post("/incidents", status_code=201)
def create_incident(actor: Coordinator, body: NewIncident, store: Store, settings: Config) -> IncidentOut:
    check_model(settings, body.model)
    with store.write() as db:
        incident = Incident(**body.model_dump())
        db.add(incident)
        db.flush()
        record(db, incident, actor, "incident.created", f"Opened {incident.name}")
    return IncidentOut.model_validate(incident)


@router.get("/incidents")
def list_incidents(_: Viewer, paging: Paging, store: Store) -> Page[IncidentOut]:
    """Newest first."""
    with store.read() as db:
        return page_of(db, select(Incident), [Incident.id], paging, IncidentOut.model_validate, descending=True)


@router.get("/incidents/{incident_id}")
def get_incident(incident: KnownIncident) -> IncidentOut:
    return IncidentOut.model_validate(incident)


@router.patch("/incidents/{incident_id}")
def change_incident(
    actor: Coordinator, known: KnownIncident, body: IncidentChange, store: Store, settings: Config
) -> IncidentOut:
    """Sends incident.updated. When `min_score` changed, list the sightings again. Closing stops its streams."""
    check_model(settings, body.model)
    sent = body.model_dump(exclude_unset=True)
    with store.write() as db:
        incident = lock_incident(db, known.id)
        changes = {
            field: value
            for field, value in sent.items()
            if value != getattr(incident, field) and (value is not None or field == "model")
        }
        for field, value in changes.items():
            setattr(incident, field, value)
        if changes:
            text = "; ".join(f"{field} to {value}" for field, value in changes.items())
            record(db, incident, actor, "incident.updated", f"Changed {text}", **changes)
            emit(db, incident, "incident.updated", IncidentOut.model_validate(incident))
        if "colours" in changes:
            restart_colours(db, incident)
        if changes.get("status") == "active":
            request_rescans(db, incident)
        if changes.get("status") == "closed":
            stop_all_on_closing(db, incident, actor)
        if "time_zone" in changes:  # days begin at another hour
            rebuild(db, incident)
        if "min_score" in changes:
            keep_pictures(settings, apply_sensitivity(db, incident))
    return IncidentOut.model_validate(incident)


@router.get("/incidents/{incident_id}/log")
def read_log(incident: KnownIncident, paging: Paging, store: Store) -> Page[LogEntryOut]:
    """Who did what, newest first."""
    entries = select(LogEntry).where(LogEntry.incident_id == incident.id)
    with store.read() as db:
        return page_of(db, entries, [LogEntry.id], paging, LogEntryOut.model_validate, descending=True)


@router.get("/models")
def models(_: Viewer, settings: Config) -> Page[ModelOut]:
    """What an incident's `model` can be: the shipped models and those in the data folder's `models`."""
    return Page(items=[ModelOut.model_validate(model) for model in list_models(settings.model_folder)], next=None)
