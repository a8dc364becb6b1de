import subprocess
import time

import psutil
import pytest

from harrier.app.streams.oversight import WORKER_SILENT
from tests.support.api import next_event
from tests.support.mediamtx import PASSWORD, pushing, running_mediamtx
from tests.support.processes import free_port, program, wait_for
from tests.support.site import Site
from tests.support.streams import add_stream, analysing, as_h265, once

LOCAL = [
    "file:///clip.mp4",
    "clip.mp4",
    "concat:a|b",
    "subfile:,start,0,:a",
    "rtsp://",
    "rtsp://me:hunter/22@here/",
    " ",
]


@pytest.mark.parametrize("url", LOCAL)
def test_only_stream_addresses_are_taken(api, incident, url):
    answer = api.post(f"/api/incidents/{incident}/streams", json={"name": "Hawk", "url": url})
    assert answer.status_code == 422
    assert "hunter" not in answer.text
    assert api.items(incident, "streams") == []


def test_a_dead_url_shows_its_cause_and_never_its_password(api, incident, caplog):
    port = free_port()
    url = f"Rtsp://pilot:{PASSWORD}@127.0.0.1:{port}/none/{PASSWORD}?key={PASSWORD} "
    stream = add_stream(api, incident, url)
    shown = once(api, stream, lambda stream: stream["reason"])
    assert shown["state"] == "connecting"
    assert "refused" in shown["reason"]
    assert api.patch(f"/api/streams/{stream}", json={"url": "file:///clip.mp4"}).status_code == 422
    changed = api.ok("PATCH", f"/api/streams/{stream}", json={"url": url.replace("Rtsp", "rtsps")})
    assert changed["url"] == f"rtsps://127.0.0.1:{port}/…"
    assert api.ok("POST", f"/api/streams/{stream}/stop")["state"] == "stopped"
    assert PASSWORD not in str([shown, changed, api.history(incident), api.items(incident, "log"), caplog.text])
    api.ok("DELETE", f"/api/streams/{stream}")
    assert api.items(incident, "streams") == []


def test_a_stream_alerts_stalls_and_comes_back(api, incident, mediamtx, hover):
    stream = add_stream(api, incident, mediamtx.url(incident, password="wrong"))
    once(api, stream, lambda stream: "password" in (stream["reason"] or ""))
    api.ok("PATCH", f"/api/streams/{stream}", json={"url": mediamtx.url(incident)})
    with api.events(incident) as socket, mediamtx.publishing(hover, incident, loop=True) as publisher:
        sighting = next_event(socket, "sighting.created")["data"]
        analysing(api, stream)
        psutil.Process(publisher.pid).suspend()
        assert once(api, stream, lambda stream: stream["state"] == "stalled")["reason"]
    assert sighting["detections"][0]["stream_id"] == stream
    assert (sighting["lat"], sighting["seen_from"]) == (None, None)

    api.ok("POST", f"/api/streams/{stream}/stop")
    assert api.delete(f"/api/streams/{stream}").status_code == 409
    api.ok("POST", f"/api/streams/{stream}/start")
    with mediamtx.publishing(hover, incident, loop=True):
        analysing(api, stream)


def test_closing_an_incident_stops_its_streams_and_keeps_their_recordings(api, incident, mediamtx, hover):
    stream, path = add_stream(api, incident, mediamtx.url(incident)), f"/api/incidents/{incident}"
    with mediamtx.publishing(hover, incident, loop=True):
        api.ok("PATCH", path, json={"status": "suspended"})
        analysing(api, stream, frames=4)
        api.ok("PATCH", path, json={"status": "closed"})
        assert [piece["state"] for piece in api.finished(incident).values()] == ["done"]
        api.ok("PATCH", path, json={"status": "active"})
    shown = api.ok("GET", f"/api/streams/{stream}")
    assert (shown["state"], shown["reason"]) == ("stopped", "A coordinator closed the incident.")
    assert "Stopped the stream Hawk" in [entry["text"] for entry in api.items(incident, "log")]


def test_h265_over_udp_and_rtsps(api, incident, hover, tmp_path):
    clip, key, certificate = as_h265(hover), tmp_path / "key.pem", tmp_path / "certificate.pem"
    signing = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=drone",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run([program("openssl"), *signing], check=True, capture_output=True)
    secure, rtp, srtp = free_port(), free_port() // 2 * 2, free_port() // 2 * 2
    addresses = {"rtsps": secure, "rtp": rtp, "rtcp": rtp + 1, "srtp": srtp, "srtcp": srtp + 1}
    settings = {f"{name}Address": f"127.0.0.1:{port}" for name, port in addresses.items()}
    settings |= {"rtspEncryption": "optional", "rtspServerKey": str(key), "rtspServerCert": str(certificate)}
    with (
        running_mediamtx(tmp_path, rtspTransports=["udp", "tcp"], **settings) as server,
        pushing(clip, server.url("a"), loop=True),
    ):
        streams = [
            add_stream(api, incident, server.url("a"), transport="udp"),
            add_stream(api, incident, f"rtsps://pilot:{PASSWORD}@127.0.0.1:{secure}/a"),
        ]
        for stream in streams:
            wait_for(lambda: api.items(incident, "sightings", stream_id=stream), "a sighting")  # noqa: B023


def test_a_worker_that_goes_silent_is_announced_and_the_next_carries_on(mediamtx, hover, tmp_path):
    with Site(tmp_path) as site, mediamtx.publishing(hover, "orphan", loop=True):
        api, incident = site.api, site.api.new_incident()
        stream = add_stream(api, incident, mediamtx.url("orphan"))
        with site.working():
            analysing(api, stream)
        gone = time.monotonic()
        assert once(api, stream, lambda stream: stream["state"] == "stalled")["reason"] == WORKER_SILENT
        assert time.monotonic() - gone < 10
        with site.working():
            analysing(api, stream)
            [cut_off] = wait_for(lambda: api.items(incident, "footage"), "the piece that was cut off")
        assert cut_off["duration_s"] > 0
