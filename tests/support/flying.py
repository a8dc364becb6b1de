"""Photos with DJI's tags, terrain models, and waiting for what follows from them."""

import io

import numpy as np
from PIL import Image
from rasterio.io import MemoryFile
from rasterio.transform import from_origin

from harrier.app.geo.earth import to_degrees, to_metres
from tests.support.processes import wait_for
from tests.support.scenes import ground

HERE = (46.5, 8.25)
FOCAL_PX = 24 / 34.6 * 640  # of the photos, to within a pixel


def place(east, north):
    return dict(zip(("lat", "lon"), map(float, to_degrees(HERE, east, north)), strict=True))


def metres(sighting):
    return [float(value) for value in to_metres(HERE, sighting["lat"], sighting["lon"])]


def aerial(*marks, name="a.jpg", east=0, height=40, pitch=-90, clock="2025:06:01 10:00:00", seed=0, pixels=None, yaw=0):
    """640 by 480, facing north."""
    lat, lon = place(east, 0).values()
    tags = {"GpsLatitude": lat, "GpsLongitude": lon, "RelativeAltitude": height}
    tags |= {"GimbalYawDegree": yaw, "GimbalPitchDegree": pitch, "GimbalRollDegree": 0}
    attributes = " ".join(f'drone-dji:{tag}="{value}"' for tag, value in tags.items())
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" {attributes}/></rdf:RDF></x:xmpmeta>'
    )
    exif = Image.Exif()
    exif[0x010F], exif[0x0110] = "DJI", "FC3582"
    exif.get_ifd(0x8769).update({0x9003: clock, 0xA405: 24})
    pixels = ground(640, 480, marks, seed) if pixels is None else pixels
    Image.fromarray(pixels[..., ::-1]).save(saved := io.BytesIO(), "JPEG", quality=95, exif=exif, xmp=xmp.encode())
    return name, saved.getvalue()


def subtitles(first=0, seconds=8):
    """Due east at 40 m, as fast as the ground crosses a pan over 720 px in 8 s."""
    cues = (
        f"{n + 1}\n00:00:{n:02d},000 --> 00:00:{n + 1:02d},000\n2025-06-01 10:00:{first + n:02d}.000\n"
        "[focal_len: 24.00] "
        "[latitude: {lat:.6f}] [longitude: {lon:.6f}] [rel_alt: 40.000]\n".format(**place((first + n) * 9, 0))
        for n in range(seconds)
    )
    return "\n".join(cues).encode()


def terrain(height, name="valley.tif", east=0, crs="EPSG:4326"):
    """About 750 by 1,100 m, of `height(east, north)`."""
    lat, lon = place(east, 0).values()
    steps = (np.arange(200) - 99.5) * 5e-5
    lons, lats = np.meshgrid(lon + steps, lat - steps)
    heights = np.broadcast_to(height(*to_metres(HERE, lats, lons)), lats.shape).astype(np.float32)
    corner = from_origin(lon - 0.005, lat + 0.005, 5e-5, 5e-5)
    with MemoryFile() as file:
        with file.open("GTiff", 200, 200, 1, crs, corner, "float32") as raster:
            raster.write(heights, 1)
        return name, file.read()


def sightings_once(api, incident, condition):
    return wait_for(lambda: condition(found := api.items(incident, "sightings")) and found, "the sightings to change")


def coverage(api, incident, **selection):
    def settled():
        answer = api.ok("GET", f"/api/incidents/{incident}/coverage", params=selection)
        return not answer["updating"] and answer

    return wait_for(settled, "coverage to be drawn")
