from tests.support.flying import aerial, place, terrain
from tests.support.processes import wait_for


def test_a_photos_notice_follows_the_terrain(api, incident):
    def too_far():
        return "too far away" in (api.finished(incident)["a.jpg"]["notice"] or "")

    api.scan(incident, aerial())
    api.scan(incident, terrain(lambda east, north: 1000 + 200 * (north < -200)))
    assert not too_far()
    cliff_top = "{lat:.6f} N {lon:.6f} E".format(**place(0, -300))
    api.ok("PATCH", f"/api/footage/{api.finished(incident)['a.jpg']['id']}/flight", json={"takeoff": cliff_top})
    wait_for(too_far, "the notice")
    [model] = api.items(incident, "terrain")
    api.ok("PATCH", f"/api/terrain/{model['id']}", json={"used": False})
    wait_for(lambda: not too_far(), "the notice's end")
