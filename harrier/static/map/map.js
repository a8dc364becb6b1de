// The map, with its tools, key and layers. Vector layers share one canvas, so that each can be clicked.

import { placeOf } from "../incident/sighting.js";
import { colour, el, fill, iconButton, oncePerFrame, refs, unhurried } from "../lib/dom.js";
import { GridLayer } from "./grid.js";
import { format, fromLeaflet, newestOnly, offerFormats } from "./positions.js";
import { SightingsLayer } from "./sightings-layer.js";
import { createSketch } from "./sketch.js";
import { SYMBOLS, sprite } from "./symbols.js";

const CLOSE_ZOOM = 19;
const MANY_SIGHTINGS = 500;
const REDRAW_MS = 250;

const trackLines = (store) => store.tracks.all.flatMap(({ lines }) => lines.map((line) => line.map(([lon, lat]) => [lat, lon])));

export function createMap({ bus, store, tabs }) {
  const parts = refs(document.querySelector(".map-area"));
  const leaflet = L.map(parts.canvas, { preferCanvas: true, zoomControl: false, attributionControl: false, minZoom: 2, maxZoom: 22, center: [20, 0], zoom: 2 });
  const sightings = new SightingsLayer();
  const tracks = L.featureGroup();
  const extents = [() => store.sightings.all.map(placeOf).filter(Boolean), () => trackLines(store).flat()];
  // The map keeps everything in view until someone moves it.
  let following = true;
  let fitted = null;
  let redrawing = null;

  /** Add a layer, with a switch for it in the key. The element `key` shows under the switch while the layer is on. */
  function addLayer(label, layer, { visible = true, key } = {}) {
    const toggle = el("input", { type: "checkbox", onchange: () => (toggle.checked ? layer.addTo(leaflet) : layer.remove()) });
    const row = parts.layers.appendChild(el(".layer", el("label.check", toggle, label), key && el(".layer-key", key)));
    layer.on("add remove", ({ type }) => (toggle.checked = type === "add"));
    if (visible) layer.addTo(leaflet);
    return row;
  }

  const sketch = createSketch({ leaflet, parts, tabs, stopFollowing });
  const pickPoint = async (prompt) => (await sketch(prompt, { most: 1 }))?.[0] ?? null;

  /** Give a GeoJSON polygon as `start` to have its corners moved. */
  async function drawPolygon(prompt, start) {
    const corners = start?.coordinates[0].slice(0, -1).map(([lon, lat]) => ({ lat, lon }));
    const points = await sketch(prompt, { least: 3, closed: true, start: corners });
    return points && { type: "Polygon", coordinates: [[...points, points[0]].map(({ lat, lon }) => [lon, lat]), ...(start?.coordinates.slice(1) ?? [])] };
  }

  function addTool(symbol, label, onclick) {
    return parts.tools.appendChild(iconButton(symbol, label, onclick));
  }

  function refit() {
    if (!following) return;
    const bounds = L.latLngBounds(extents.flatMap((extent) => extent()));
    parts.hint.hidden = bounds.isValid() || !store.sightings.loaded;
    if (!bounds.isValid()) return;
    const view = `${bounds.toBBoxString()} ${leaflet.getSize()}`;
    if (view !== fitted) leaflet.fitBounds(bounds, { padding: [60, 60], maxZoom: CLOSE_ZOOM, animate: false });
    fitted = view;
  }

  function stopFollowing() {
    following = false;
    fitted = null;
    parts.hint.hidden = true;
  }

  function follow() {
    following = true;
    refit();
  }

  function show(bounds) {
    stopFollowing();
    leaflet.invalidateSize({ pan: false });
    leaflet.fitBounds(bounds, { maxZoom: CLOSE_ZOOM, animate: false });
  }

  function centreOn(sighting) {
    const place = placeOf(sighting);
    if (place) show(L.latLng(place).toBounds(4 * (sighting.error_m ?? 50)));
  }

  function keepInView(sighting) {
    const place = sighting && placeOf(sighting);
    if (place && !following) leaflet.panInside(place, { padding: [50, 50], animate: false });
  }

  /** Drawing thousands of marks must not hold up the next sighting after a verdict. */
  function drawSightings() {
    const draw = () => {
      redrawing = null;
      sightings.show(store.sightings.all, store.selected);
    };
    if (store.sightings.all.length > MANY_SIGHTINGS) redrawing ??= setTimeout(draw, REDRAW_MS);
    else draw();
  }

  function drawTracks() {
    const style = { color: colour("map-track"), opacity: 0.65, interactive: false };
    tracks.clearLayers();
    for (const points of trackLines(store)) {
      tracks.addLayer(points.length > 1 ? L.polyline(points, { ...style, weight: 2 }) : L.circleMarker(points[0], { ...style, radius: 2.5, weight: 1, fill: false }));
    }
  }

  function drawKey() {
    const track = el("li.row", el("span.track-symbol"), "Flight track; a small ring is a photo");
    fill(parts.symbols, Object.values(SYMBOLS).reverse().map((symbol) => el("li.row", sprite(symbol), symbol.label)), track);
  }

  for (const pane of ["pictures", "areas", "labels"]) leaflet.createPane(pane);
  offerFormats(parts.format, bus);
  L.control.scale({ maxWidth: 120 }).addTo(leaflet);
  addLayer("Sightings", sightings);
  addLayer("Flight tracks", tracks);
  addLayer("Grid", new GridLayer());
  addTool("plus", "Zoom the map in", () => (stopFollowing(), leaflet.zoomIn()));
  addTool("minus", "Zoom the map out", () => (stopFollowing(), leaflet.zoomOut()));
  addTool("maximize", "Show the whole search", follow);
  drawKey();

  sightings.on("click", ({ layerPoint }) => {
    const sighting = sightings.sightingAt(layerPoint);
    if (sighting && parts.prompt.hidden) store.select(sighting);
  });
  leaflet.on("layeradd", () => leaflet.hasLayer(sightings) && sightings.bringToFront());
  const readOut = newestOnly(async (latlng) => {
    parts.readout.textContent = await format(fromLeaflet(latlng)).then((text) => `${text} · WGS 84`, () => "WGS 84");
  });
  leaflet.on("mousemove click", ({ latlng }) => readOut(latlng));
  parts.canvas.addEventListener("keyup", ({ key }) => key.startsWith("Arrow") && leaflet.once("moveend", () => readOut(leaflet.getCenter())));
  bus.on("position-format", () => readOut(leaflet.getCenter()));
  leaflet.on("dragstart dblclick boxzoomstart zoomanim", stopFollowing);
  parts.canvas.addEventListener("keydown", ({ key }) => key.startsWith("Arrow") && stopFollowing());
  parts.canvas.addEventListener("wheel", stopFollowing, { passive: true });

  new ResizeObserver(() => {
    leaflet.invalidateSize({ pan: false });
    refit();
    keepInView(store.selected);
  }).observe(parts.canvas);
  bus.on("sightings selected selected.updated", drawSightings);
  bus.on("selected", keepInView);
  bus.on("tracks", unhurried(drawTracks));
  bus.on("sightings tracks", oncePerFrame(refit));
  document.addEventListener("themechange", () => {
    leaflet.fire("themechange");
    sightings.restyle();
    drawTracks();
    drawKey();
  });

  /** `points()` returns [lat, lon] pairs that belong in the view of the whole search. Call `refit` when they change. */
  const addExtent = (points) => extents.push(points);
  return { leaflet, sightings, addLayer, addTool, addExtent, refit, follow, show, centreOn, stopFollowing, sketch, pickPoint, drawPolygon, format };
}
