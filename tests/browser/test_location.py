"""Corrections, coverage and colours, against a console that finds red marks."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import PASSWORD, in_page, serious_findings
from tests.support.flying import aerial, metres, place, sightings_once, subtitles, terrain
from tests.support.processes import wait_for
from tests.support.scenes import ground, pan
from tests.support.site import Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as running, running.working():
        running.api.ok("POST", "/api/users", json={"name": "coordinator", "password": PASSWORD, "role": "coordinator"})
        yield running


def click_map(page, east, north):
    lat, lon = place(east, north).values()
    in_page(
        page, f"(context.map.stopFollowing(), void context.map.leaflet.setView([{lat}, {lon}], 19, {{animate: false}}))"
    )
    page.locator(".leaflet-container").click()


def test_the_page_asks_for_a_missing_tilt_and_then_draws_coverage(site, visit, tmp_path):
    api, incident = site.api, site.api.new_incident()
    page = visit(site, f"/incidents/{incident}#coverage")
    api.scan(incident, pan(tmp_path / "a.mp4", ground(720, 240, [(360, 60, 0.9)]), seconds=8), ("a.srt", subtitles()))
    page.get_by_role("button", name="Give the tilt").click()
    assert serious_findings(page) == []
    page.get_by_role("button", name="Straight down").click()
    expect(page.get_by_role("button", name="Give the tilt")).to_be_hidden()
    sightings_once(api, incident, lambda found: found[0]["lat"])
    expect(page.get_by_role("row", name="Visible, 2025-06-01")).to_contain_text(re.compile(r"0\.[3-9]\d"))
    page.wait_for_function("() => document.querySelector('.coverage-tile')?.naturalWidth === 256")
    page.get_by_label("Sensor").select_option("thermal")
    expect(page.locator(".coverage-tile")).to_have_count(0)


def test_a_landmark_a_take_off_point_and_a_datum_are_set_on_the_page(site, visit):
    api, incident = site.api, site.api.new_incident()
    api.scan(incident, aerial((320, 240, 0.9), pitch=-45), terrain(lambda east, north: 1000))
    path = f"/api/footage/{api.finished(incident)['a.jpg']['id']}/flight"
    page = visit(site, f"/incidents/{incident}#footage")
    correct = page.locator("#panel-footage").get_by_role("button", name="Correct this flight")

    correct.click()
    page.get_by_label("Clock correction").fill("60")
    page.get_by_role("button", name="On the map", exact=True).click()
    click_map(page, 0, -50)
    expect(page.get_by_label("Clock correction")).to_have_value("60")
    assert serious_findings(page) == []
    page.get_by_role("button", name="From a landmark").click()
    page.locator(".landmark canvas").click()
    page.get_by_role("button", name="Find it on the map").click()
    click_map(page, 40, 0)
    [sighting] = sightings_once(api, incident, lambda found: "landmark" in found[0]["basis"])
    assert metres(sighting) == pytest.approx([40, 0], abs=1)
    flight = api.ok("GET", path)
    assert (flight["clock_offset_s"], metres(flight["takeoff"])) == (60, pytest.approx([0, -50], abs=1))

    correct.click()
    page.get_by_role("button", name="From a landmark").click()
    page.get_by_label("What to correct").select_option("Take-off height")
    assert serious_findings(page) == []
    page.locator(".landmark canvas").click()
    page.get_by_role("button", name="Find it on the map").click()
    click_map(page, 60, 0)
    sightings_once(api, incident, lambda found: metres(found[0]) == pytest.approx([60, 0], abs=1))
    correct.click()
    expect(page.get_by_role("dialog")).to_contain_text("The take-off was 20 m above the landmark.")
    page.get_by_role("button", name="Withdraw").click()
    sightings_once(api, incident, lambda found: metres(found[0]) == pytest.approx([40, 0], abs=1))
    expect(page.get_by_role("button", name="Withdraw")).to_have_count(0)
    page.get_by_role("button", name="Save").click()

    page.get_by_role("tab", name="Coverage").click()
    page.get_by_label("Its heights count from").select_option("ellipsoid")
    wait_for(lambda: api.items(incident, "terrain")[0]["datum"] == "ellipsoid", "the datum to be saved")
    assert serious_findings(page) == []


def test_colours_are_named_on_the_page(site, visit):
    api, incident = site.api, site.api.new_incident()
    pixels = ground(640, 480)
    pixels[200:216, 300:316] = 230, 90, 20
    api.scan(incident, aerial(pixels=pixels))
    page = visit(site, f"/incidents/{incident}#settings")
    page.get_by_label("Yellow").check()
    page.get_by_label("Blue").check()
    expect(page.locator("#panel-settings")).to_contain_text("Colour search: 1 frame searched, 1 new detection.")
    expect(page.locator("#panel-settings")).to_contain_text("It waits until the console is idle")
    assert api.ok("GET", f"/api/incidents/{incident}")["colours"] == ["yellow", "blue"]
