import pytest
from PIL import ExifTags, Image
from pytest import approx

from harrier.app.telemetry import TelemetryError, read_photo

GIMBAL = {
    "drone-dji:GimbalYawDegree": "-90.0",
    "drone-dji:GimbalPitchDegree": "-60",
    "drone-dji:GimbalRollDegree": "+0",
}
DEWARP = {"drone-dji:DewarpData": "2020-01-01;2800,2800,40,-20,-0.2,0.1,0,0,0"}


@pytest.fixture
def photo(tmp_path):
    def photo(xmp=GIMBAL, size=(400, 300), elements="", **tags):
        defaults = {"Make": "DJI", "FocalLengthIn35mmFilm": 24, "ExifImageWidth": 4000, "ExifImageHeight": 3000}
        exif = Image.Exif()
        for name, value in (defaults | tags).items():
            folder = exif if name in ("Make", "Model", "Software") else exif.get_ifd(ExifTags.IFD.Exif)
            folder[ExifTags.Base[name]] = value
        exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: (33, 30, 0), 3: "W", 4: (70, 15, 0), 5: b"\1", 6: 12})
        attributes = " ".join(f'{name}="{value}"' for name, value in xmp.items())
        packet = f"<x:xmpmeta><rdf:RDF><rdf:Description {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
        Image.new("L", size).save(tmp_path / "a.jpg", exif=exif, xmp=packet.encode())
        return read_photo(tmp_path / "a.jpg")

    return photo


def angles(photo):
    return photo.pose.yaw, photo.pose.pitch, photo.pose.roll


def test_south_west_and_below_sea_level(photo):
    pose = photo().pose
    assert (pose.lat, pose.lon, pose.altitude_m, pose.yaw) == (-33.5, -70.25, -12, 270)


def test_other_makers_angles(photo):
    old_autel = {"Camera:Yaw": "30", "Camera:Pitch": "25", "Camera:Roll": "0"}
    assert angles(photo(old_autel, Make="Autel Robotics")) == approx((30, -65, 0))
    new_autel = {name.replace("drone-dji", "drone"): value for name, value in GIMBAL.items()}
    assert angles(photo(new_autel, Make="Camera")) == (270, -60, 0)
    anafi = "".join(
        f"<drone-parrot:Camera{axis}Degree>{value}</drone-parrot:Camera{axis}Degree>"
        for axis, value in (("Yaw", 12), ("Pitch", -40), ("Roll", 1))
    )
    assert angles(photo(old_autel, elements=anafi, Make="Parrot", Model="Anafi")) == (12, -40, 1)


def test_roll_of_180_is_kept(photo):
    assert angles(photo(GIMBAL | {"drone-dji:GimbalRollDegree": "+180.00"})) == (270, -60, 180)


@pytest.mark.parametrize(
    ("changes", "expected", "note"),
    [
        ({"Model": "FC7303"}, (None, None, None), "Mini 2"),
        ({"xmp": dict.fromkeys(GIMBAL, "+0.00")}, (None, None, None), "exactly 0"),
        ({"Software": "Windows Photo Editor 10.0"}, (None, -60, None), "rotated"),
        ({"size": (300, 400)}, (None, -60, None), "rotated"),
        ({"xmp": GIMBAL | {"crs:HasCrop": "True"}}, (None, None, None), "cropped"),
        ({"xmp": GIMBAL | {"GPano:ProjectionType": "equirectangular"}}, (None, None, None), "panorama"),
        ({"size": (400, 150), "ExifImageHeight": 1500}, (None, None, None), "panorama"),
        ({"size": (400, 200)}, (None, None, None), "cropped"),
    ],
)
def test_untrustworthy_angles_are_dropped_with_a_note(photo, changes, expected, note):
    result = photo(**changes)
    assert angles(result) == expected
    assert note in result.notes[0]


def test_calibration_follows_resizing_and_zoom(photo):
    lens = photo(GIMBAL | DEWARP, DigitalZoomRatio=2).pose.lens
    assert (lens.fx, lens.cx, lens.cy, lens.k1) == approx((1.4, 0.02, -0.01, -0.2))
    assert photo(GIMBAL | DEWARP | {"drone-dji:DewarpFlag": 1}).pose.lens is None


@pytest.mark.parametrize("stated", [24, 48])
def test_digital_zoom_counts_once(photo, stated):
    assert photo(FocalLengthIn35mmFilm=stated, DigitalZoomRatio=2).pose.hfov == approx(39.7, abs=0.1)


@pytest.mark.parametrize(("model", "datum"), [("Anafi", "sea_level"), ("ANAFI Ai", "ellipsoid")])
def test_parrots_datums(photo, model, datum):
    assert photo({}, Make="Parrot", Model=model).pose.altitude_datum == datum


def test_calibration_for_another_size_gives_way_to_the_focal_length(photo):
    result = photo(GIMBAL | DEWARP, ExifImageWidth=400, ExifImageHeight=300)
    assert (result.pose.lens, result.pose.hfov) == (None, approx(71.6, abs=0.1))
    assert "calibration" in result.notes[0]


def test_an_enlarged_thermal_still_keeps_its_field_of_view(photo):
    pose = photo(size=(1280, 1024), Model="M30T", FocalLength=9.1, ExifImageWidth=1280, ExifImageHeight=1024).pose
    assert pose.hfov == approx(45.8, abs=0.1)


def test_fix_status_rtk_and_laser(photo):
    assert photo({"drone-dji:GpsStatus": "Invalid"}).pose.lat is None
    claimed = photo({"drone-dji:AltitudeType": "RtkAlt"}).pose
    assert (claimed.altitude_datum, claimed.fix_error_m) == ("sea_level", None)
    assert photo({"drone-dji:RtkFlag": 34}).pose.fix_error_m == 1
    laser = {"drone-dji:LRFTargetDistance": "142.5"}
    assert photo(laser).pose.range_m == 142.5
    assert photo(laser | {"drone-dji:LRFStatus": "TooFar"}).pose.range_m is None


def test_utc_needs_a_zone(photo):
    taken = {"DateTimeOriginal": "2026:05:01 10:00:00"}
    assert photo(GIMBAL | {"xmp:CreateDate": "2026-05-01T10:00:00+08:00"}, **taken).pose.utc is None
    zoned = photo(**taken, OffsetTimeOriginal="+02:00")
    assert (zoned.pose.utc.isoformat(), zoned.clock.hour) == ("2026-05-01T08:00:00+00:00", 10)


def test_a_file_that_is_no_photo(write):
    with pytest.raises(TelemetryError, match=r"a\.jpg.*not a photo"):
        read_photo(write("a.jpg", "text"))


def test_a_portrait_from_a_gimbal_on_its_side(photo):
    sideways = GIMBAL | {"drone-dji:GimbalRollDegree": "-90.00"}
    pose = photo(sideways, size=(225, 400), ExifImageWidth=2250, ExifImageHeight=4000).pose
    assert (pose.yaw, pose.roll, pose.hfov) == approx((270, 0, 44.2), abs=0.1)
