// The operator's corrections of one flight.

import { el, icon } from "../lib/dom.js";
import { dialog, onSubmit, reporting, toast } from "../lib/feedback.js";
import { degrees, plural } from "../lib/format.js";
import { levelInWords, setByLandmark } from "./landmark.js";

export const MOVING = "Saved. The flight's sightings are being placed again.";

const field = (label, control, help) => el("label.field", label, control, help && el("small", help));

/** Shown as degrees below the horizon, so that a phone's keypad needs no minus; controllers show the same number with one. */
export const tiltInput = (attributes) => el("input", { name: "tilt", type: "number", min: -90, max: 90, step: "any", ...attributes });
export const pitchOf = (text) => -Math.abs(Number(text));

/** `draft` holds what was typed before the form made way for the map. */
export async function correctFlight(context, footageId, draft = {}) {
  const { api, map, store } = context;
  const path = `/api/footage/${footageId}/flight`;
  const flight = await api.get(path);
  const item = store.footage.get(footageId);
  const saved = { ...flight, tilt: flight.tilt === null ? null : Math.abs(flight.tilt), takeoff: flight.takeoff && degrees(flight.takeoff) };
  const value = (name) => draft[name] ?? saved[name] ?? "";
  const number = (name, limits) => el("input", { name, type: "number", step: "any", value: value(name), ...limits });
  const typed = () => Object.fromEntries(new FormData(form));

  const pickTakeoff = reporting(async () => {
    const kept = typed();
    shown.close();
    const place = await map.pickPoint("Click where the aircraft took off");
    await correctFlight(context, footageId, place ? { ...kept, takeoff: degrees(place) } : kept);
  });
  const useLandmark = reporting(async () => {
    if (!form.reportValidity()) return;
    await save(typed());
    shown.close();
    await setByLandmark(context, item);
  });
  const withdrawLevel = reporting(async () => {
    await api.patch(path, { level: null });
    toast(MOVING, { tone: "good" });
    const kept = typed();
    shown.close();
    await correctFlight(context, footageId, kept);
  });
  const button = (symbol, label, onclick) => el("button.button", { type: "button", onclick }, icon(symbol), label);

  const recorded = flight.recorded_takeoff;
  const clock = flight.camera_clock?.slice(0, 19).replace("T", " ");
  const form = el(
    "form.stack",
    el("p.muted", flight.files.length > 1 ? `Applies to ${plural(flight.files.length, "file")}, ${flight.files[0]} to ${flight.files.at(-1)}.` : `Applies to ${item.name}.`, " Sightings move and keep their verdicts. An empty field corrects nothing."),
    (flight.lacks_tilt || flight.tilt !== null) && field("Camera tilt, in degrees below the horizon", tiltInput({ value: value("tilt") }), "90 is straight down. The aircraft did not record it."),
    flight.lacks_lens && field("Field of view, in degrees across", number("hfov", { min: 1, max: 150 }), "Without it, positions are rough and no ground counts as searched."),
    item.kind === "video" && !flight.lacks_lens && field("Crop factor", number("crop", { min: 1, max: 10 }), "For a video mode that uses only the middle of the sensor, such as 1.3."),
    field("Heading correction, in degrees clockwise", number("heading_offset", { min: -180, max: 180 })),
    el(
      ".flight-row",
      field("Take-off point", el("input", { name: "takeoff", value: value("takeoff"), autocomplete: "off", placeholder: recorded ? `Recorded: ${degrees(recorded)}` : "Not recorded" })),
      button("map-pin", "On the map", pickTakeoff),
    ),
    flight.level && el(".flight-row", el("p.field", `${levelInWords(flight.level)} This is used instead of the take-off point.`), button("x", "Withdraw", withdrawLevel)),
    field("Clock correction, in seconds", number("clock_offset_s"), clock ? `Added to capture times. This file now starts at ${clock} by the camera's clock.` : "Added to capture times."),
    item.kind === "video" &&
      field("Log offset, in seconds", number("log_offset_s"), `Each frame of this video takes the telemetry of that much later.${flight.log_start_s === null ? "" : ` It now starts ${flight.log_start_s.toFixed(1)} s into its log.`}`),
    el(".flight-row", el("button.button.primary", icon("check"), "Save"), button("compass", "From a landmark", useLandmark)),
  );

  async function save(values) {
    const parse = (name, text) => (name === "takeoff" ? text : name === "tilt" ? pitchOf(text) : Number(text));
    const changed = Object.entries(values).filter(([name, text]) => text !== String(saved[name] ?? ""));
    if (!changed.length) return;
    await api.patch(path, Object.fromEntries(changed.map(([name, text]) => [name, text.trim() ? parse(name, text) : null])));
    toast(MOVING, { tone: "good" });
  }

  onSubmit(form, async (values) => {
    await save(values);
    shown.close();
  });
  const shown = dialog("Correct this flight", form);
}
