// A flight's heading, height or clock from something that can be found both in a frame and on the map.

import { el, icon } from "../lib/dom.js";
import { dialog, toast } from "../lib/feedback.js";
import { timecode } from "../lib/format.js";
import { FrameViewer } from "../lib/frame-viewer.js";

const CLICK_PX = 6;

export const levelInWords = ({ takeoff_above_m: above }) => `The take-off was ${Math.abs(above).toFixed(0)} m ${above < 0 ? "below" : "above"} the landmark.`;

const CORRECTS = {
  heading: {
    label: "Heading",
    hint: "far from the point under the aircraft",
    result: (flight) => `The heading is corrected by ${flight.heading_offset.toFixed(1)}°.`,
  },
  height: {
    label: "Take-off height",
    hint: "on the ground and about halfway between straight down and the horizon",
    result: (flight) => levelInWords(flight.level),
  },
  clock: {
    label: "Clock (log offset)",
    hint: "close under the aircraft while it flies fast and straight",
    result: (flight) => `The log offset is now ${flight.log_offset_s.toFixed(1)} s.`,
    videoOnly: true,
  },
};

export async function setByLandmark({ api, map }, item) {
  const path = `/api/footage/${item.id}/flight`;
  const frames = [];
  for await (const items of api.pages(`${path}/frames`)) frames.push(...items);
  if (!frames.length) throw new Error(`${item.name} has no analysed frame yet.`);
  const chosen = await choosePixel(item, frames.sort((a, b) => a.time_s - b.time_s));
  const place = chosen && (await map.pickPoint("Click the same landmark on the map"));
  if (!place) return;
  const flight = await api.post(`${path}/landmark`, { ...chosen, lat: place.lat, lon: place.lon });
  toast(`${CORRECTS[chosen.corrects].result(flight)} The flight's sightings are being placed again.`, { tone: "good" });
}

function choosePixel(item, frames) {
  const viewer = new FrameViewer();
  const time = el("span.figures");
  const slider = el("input.grow", { type: "range", min: 0, max: frames.length - 1, value: 0, "aria-label": "Frame", onchange: showFrame });
  const next = el("button.button.primary", { value: "next", disabled: true }, icon("map-pin"), "Find it on the map");
  const offered = Object.entries(CORRECTS).filter(([, { videoOnly }]) => !videoOnly || item.kind === "video");
  const corrects = el("select", { onchange: showHint }, ...offered.map(([value, { label }]) => el("option", { value }, label)));
  const hint = el("span");
  let pixel = null;
  let pressed = null;

  function mark(place) {
    pixel = place?.every((value, axis) => value >= 0 && value <= viewer.size[axis]) ? place : null;
    next.disabled = !pixel;
    viewer.box = pixel && [...pixel, 0, 0];
    viewer.redraw();
  }

  function showHint() {
    hint.textContent = `Click something that you can also find on the map, ${CORRECTS[corrects.value].hint}. `;
  }

  function showFrame() {
    const { time_s, width, height } = frames[slider.value];
    viewer.show({ url: `/api/sources/${item.id}/picture${time_s === null ? "" : `?time_s=${time_s}`}`, size: [width, height] });
    time.textContent = timecode(time_s ?? 0);
    mark(null);
  }

  const { canvas } = viewer;
  canvas.addEventListener("pointerdown", ({ clientX, clientY }) => (pressed = [clientX, clientY]));
  canvas.addEventListener("click", (event) => {
    if (pressed && Math.hypot(event.clientX - pressed[0], event.clientY - pressed[1]) < CLICK_PX) mark(viewer.pixelAt(event));
  });
  canvas.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") mark(viewer.pixelAt({ offsetX: canvas.clientWidth / 2, offsetY: canvas.clientHeight / 2 }));
  });

  const shown = dialog(
    "Correct from a landmark",
    el("label.field", "What to correct", corrects),
    el("p", hint, el("span.keyboard-only", "Enter takes the middle of the view.")),
    viewer.element,
    frames.length > 1 && el(".row", slider, time),
    el("form.row", { method: "dialog" }, next),
  );
  shown.classList.add("landmark");
  showHint();
  showFrame();
  return new Promise((resolve) => {
    shown.addEventListener("close", () => resolve(shown.returnValue === "next" ? { frame_id: frames[slider.value].id, pixel, corrects: corrects.value } : null));
  });
}
