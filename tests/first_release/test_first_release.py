"""What the first release wrote must open in every later one."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from harrier.app.archives.backups import restore
from harrier.app.settings import Settings
from tests.first_release.make_fixture import FIXTURE, USER
from tests.support.flying import aerial
from tests.support.located import regroup
from tests.support.site import Site
from tests.support.whole_search import everything, without_numbering


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(FIXTURE, tmp_path / "old", filter="data")
    return tmp_path / "old"


def as_far_as_recorded(found, recorded):
    """Later releases may add fields."""
    if isinstance(found, dict) and isinstance(recorded, dict):
        return {key: as_far_as_recorded(found[key], recorded[key]) for key in found.keys() & recorded.keys()}
    if isinstance(found, list) and isinstance(recorded, list) and len(found) == len(recorded):
        return list(map(as_far_as_recorded, found, recorded))
    return found


def assert_everything_is_found(api, old):
    recorded = without_numbering(json.loads((old / "answers.json").read_text()))
    found = without_numbering(everything(api, recorded["incident"]["id"]))
    found["log"] = found["log"][-len(recorded["log"]) :]
    assert as_far_as_recorded(found, recorded) == recorded
    return recorded


def test_its_data_folder_opens_and_the_search_goes_on(old):
    with Site(old / "data") as site:
        (api := site.client()).ok("POST", "/api/session", json=USER)
        recorded = assert_everything_is_found(api, old)
        incident = recorded["incident"]["id"]
        with site.working():
            regroup(site, incident)  # reads every stored frame and track
            now = {s["number"]: s for s in api.scan(incident, aerial((300, 300, 0.9), name="c.jpg", east=250, seed=7))}
    assert len(now) == len(recorded["sightings"]) + 1
    for then in recorded["sightings"]:
        same = now[then["number"]]
        assert (same["id"], same["verdict"]) == (then["id"], then["verdict"])
        assert (same["lat"], same["lon"]) == pytest.approx((then["lat"], then["lon"]), abs=1e-5)


@pytest.mark.parametrize("path", ["/user=a&password=b", "/live/k7m2p9x4q8r3"])
def test_a_secret_that_it_showed_in_a_streams_path_is_hidden(old, path):
    with closing(sqlite3.connect(old / "data" / "harrier.db")) as db, db:
        db.execute("UPDATE streams SET shown_url = replace(shown_url, '/hawk', ?)", [path])
        db.execute("UPDATE events SET data = replace(data, '/hawk', ?)", [path])
    incident = json.loads((old / "answers.json").read_text())["incident"]["id"]
    with Site(old / "data") as site:
        shown = str([site.api.items(incident, "streams"), site.api.history(incident)])
    assert "/…" in shown
    assert path not in shown


def test_its_archive_imports(old, tmp_path):
    with Site(tmp_path / "new") as site:
        site.api.ok("POST", "/api/archives", content=(old / "archive.zip").read_bytes())
        assert_everything_is_found(site.api, old)


def test_its_backup_restores(old, tmp_path):
    restore(old / "backup", Settings(data=tmp_path / "new"), lambda _: None)
    with Site(tmp_path / "new") as site:
        assert_everything_is_found(site.api, old)
