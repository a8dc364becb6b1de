// Adding a stream, each stream's condition, the alert when one stalls, and a sighting's place in the recording.

import { badge, el, fill, icon, keyedList, refs } from "../lib/dom.js";
import { onSubmit, reporting } from "../lib/feedback.js";
import { capitalised, timecode } from "../lib/format.js";
import { showPush } from "../streams/push.js";
import { showLogs, showSettings } from "../streams/settings.js";
import { TONES, figures, positionState, stateBadge } from "../streams/wording.js";

const POLL_MS = 700;

/** Counts and positions change too often to be events. */
function keepCurrent({ api, base, bus, store }) {
  let events = 0;
  bus.on("stream.updated stream.deleted", () => (events += 1));
  async function poll() {
    if (!document.hidden && store.streams.all.some(({ state }) => state !== "stopped")) {
      const before = events;
      const page = await api.get(`${base}/streams`, { limit: 500 }).catch(() => null);
      const changed = (stream) => JSON.stringify(stream) !== JSON.stringify(store.streams.get(stream.id));
      if (events === before) page?.items.filter(changed).forEach((stream) => store.streams.put(stream));
    }
    setTimeout(poll, POLL_MS);
  }
  poll();
}

function announceFaults({ bus, alerts }) {
  const announced = new Map();
  // An alert is raised once, and stays through attempts to reconnect until its cause is gone.
  function follow(key, begins, ends, alert) {
    if (begins && !announced.has(key)) announced.set(key, alerts.raise(key, { tone: "danger", ...alert }));
    else if (ends && announced.delete(key)) alerts.clear(key);
  }
  bus.on("streams", (streams) => {
    for (const { id, name, state, reason, recording_error: unrecorded } of streams) {
      const stopped = state === "stopped";
      follow(`stream ${id}`, state === "stalled", stopped || state === "live", { title: `No video from ${name}`, text: reason ?? "", symbol: "radio-tower" });
      follow(`recording ${id}`, unrecorded && !stopped, !unrecorded || stopped, { title: name, text: unrecorded, symbol: "hard-drive" });
    }
  });
}

function recordingLink({ api }, sighting) {
  const { stream_id: id, time_s: timeS } = sighting.detections[0] ?? {};
  if (!id) return null;
  const line = el("p.muted.small");
  api.get(`/api/streams/${id}/moment`, { time_s: timeS }).then(
    ({ footage_id: footageId, name, time_s: within }) =>
      footageId && fill(line, `Recorded at ${timecode(within)} in `, el("a", { href: `/api/footage/${footageId}/file` }, name)),
    () => {},
  );
  return line;
}

export default function (context) {
  const { root, api, base, bus, store, slots, tabs, can } = context;
  const parts = refs(root);

  function actions(stream) {
    const button = (symbol, text, label, action) =>
      el("button.button", { type: "button", "aria-label": label, onclick: reporting(() => action(context, stream)) }, icon(symbol), text);
    const verb = stream.state === "stopped" ? "start" : "stop";
    const toggle = () => api.post(`/api/streams/${stream.id}/${verb}`);
    return el(
      ".row.stream-actions",
      stream.state !== "stopped" && button("video", "Watch", `Watch ${stream.name}`, () => tabs.open("live")),
      can("coordinator") && [
        stream.push && button("qr-code", "Address", `Address for the pilot of ${stream.name}`, showPush),
        button("settings", "Settings", `Settings of ${stream.name}`, showSettings),
        stream.frames_analysed > 0 && button("map-pin", "Locate", `Locate ${stream.name} after landing`, showLogs),
        button(verb === "stop" ? "square" : "play", capitalised(verb), `${capitalised(verb)} ${stream.name}`, toggle),
        stream.state === "stopped" && !stream.frames_analysed && button("trash-2", "Remove", `Remove ${stream.name}`, () => api.delete(`/api/streams/${stream.id}`)),
      ],
    );
  }

  const showRows = keyedList(parts.items, (stream) => {
    const position = positionState(stream, store.incident.time_zone);
    const faults = stream.state === "stopped" ? [] : [stream.recording_error, stream.telemetry_error];
    return el(
      "li.item",
      el(".row", el("strong.grow.truncate", stream.name), stateBadge(stream)),
      el("p.muted.small.truncate", stream.url ?? "Sent by the pilot"),
      el("p.muted.small.figures", figures(stream)),
      position && el(".row", badge(...position)),
      stream.logs.length > 0 && el("p.muted.small", `Located from ${stream.logs.map(({ name }) => name).join(", ")}`),
      stream.reason && el(`p.notice.small.${TONES[stream.state]}`, stream.reason),
      faults.map((fault) => fault && el("p.notice.small.danger", fault)),
      actions(stream),
      slots.render("stream", stream),
    );
  });

  bus.on("streams", (streams) => {
    showRows(streams);
    parts.empty.hidden = streams.length > 0;
    const [live, down] = [["live"], ["connecting", "stalled"]].map((states) => streams.filter(({ state }) => states.includes(state)).length);
    tabs.count("streams", down || live, down ? "danger" : "good");
  });
  keepCurrent(context);
  announceFaults(context);
  slots.add("detail", (sighting) => recordingLink(context, sighting));

  if (!parts.form) return;
  const showAddress = () => (parts.address.hidden = parts.form.elements.url.disabled = parts.way.value === "push");
  parts.way.addEventListener("change", showAddress);
  onSubmit(parts.form, async ({ name, way, url }) => {
    const stream = await api.post(`${base}/streams`, { name, url, push: way === "push" });
    parts.form.reset();
    showAddress();
    if (stream.push) await showPush(context, stream);
  });
}
