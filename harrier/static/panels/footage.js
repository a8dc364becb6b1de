// The incident's files, with how far each has been analysed and why any failed.

import { badge, el, fill, icon, iconButton, keyedList, oncePerFrame, refs, unhurried } from "../lib/dom.js";
import { reporting } from "../lib/feedback.js";
import { bytes, count, percent, plural, timeLeft, timecode } from "../lib/format.js";

const ROWS_AT_A_TIME = 100;
const PACE_S = 300;
const SYMBOLS = { photo: "image", video: "film", telemetry: "route", terrain: "mountain", recording: "radio-tower", other: "file" };
/** In the order in which they are listed: what needs attention comes first. */
const STATES = { running: ["Analysing", "accent"], failed: ["Failed", "danger"], queued: ["Queued", ""], done: ["Done", "good"] };

const isPending = ({ state }) => state === "queued" || state === "running";
const hasPictures = ({ kind }) => kind === "photo" || kind === "video";

function describe(item) {
  const elapsed = (Date.now() - Date.parse(item.started_at)) / 1000;
  const timed = item.state === "running" && item.progress > 0.02 && item.progress < 1 && elapsed > 2;
  const words = [
    bytes(item.size_bytes),
    item.duration_s && timecode(item.duration_s),
    item.kind === "video" && item.frames_analysed > 0 && plural(item.frames_analysed, "frame"),
    timed && timeLeft((elapsed * (1 - item.progress)) / item.progress),
    item.folder,
  ];
  return words.filter(Boolean).join(" · ");
}

/** Returns a function that tells the time left for a whole queue, from the bytes analysed in the last minutes. */
function queuePace() {
  let samples = [];
  return (items) => {
    const now = Date.now() / 1000;
    const left = items.filter(isPending).reduce((sum, item) => sum + item.size_bytes * (1 - item.progress), 0);
    const done = items.reduce((sum, item) => sum + item.size_bytes * item.progress, 0);
    samples = samples.filter(({ at }) => left && now - at < PACE_S);
    if (items.some(({ state }) => state === "running") && !(now - samples.at(-1)?.at < 1)) samples.push({ at: now, done });
    const [first] = samples;
    return first && now - first.at > 10 && done > first.done ? (left * (now - first.at)) / (done - first.done) : null;
  };
}

function stateBadge(item) {
  if (item.state === "done" && item.kind === "other") return badge("Not used");
  const [label, tone] = STATES[item.state];
  return badge(item.state === "running" && item.progress ? `${label} ${percent(item.progress)}` : label, tone);
}

export default function ({ root, api, bus, store, slots, tabs, uploads, can }) {
  const parts = refs(root);
  const act = reporting((item, action) => api.post(`/api/footage/${item.id}/${action}`));
  const mayAct = ({ kind }) => can("reviewer") && kind !== "recording";
  const pace = queuePace();
  let limit = ROWS_AT_A_TIME;

  const showRows = keyedList(parts.items, (item) =>
    el(
      "li.item.footage-item",
      el(
        ".row",
        icon(SYMBOLS[item.kind] ?? "file"),
        el(".grow", el("p.truncate", { title: item.name }, el("strong", item.name)), el("p.muted.small.figures.truncate", describe(item))),
        stateBadge(item),
        mayAct(item) && isPending(item) && iconButton("x", `Cancel ${item.name}`, () => act(item, "cancel")),
        mayAct(item) && item.state === "failed" && iconButton("refresh-cw", `Retry ${item.name}`, () => act(item, "retry")),
      ),
      item.state === "running" && el("progress", { value: item.progress, "aria-label": `Analysis of ${item.name}` }),
      item.error && el("p.notice.danger.small", item.error),
      item.notice && el("p.notice.warn.small", item.notice),
      slots.render("footage", item),
    ),
  );

  function summary(items) {
    const pictures = items.filter(hasPictures);
    const done = pictures.filter(({ state }) => state === "done").length;
    const failed = items.filter(({ state }) => state === "failed").length;
    const share = pictures.reduce((sum, item) => sum + (isPending(item) ? item.progress : 1), 0) / pictures.length;
    const secondsLeft = store.footage.loaded ? pace(pictures) : null;
    const heading = el("strong.grow", `${count(done)} of ${count(pictures.length)} photos and videos analysed`);
    return [
      el(".row", heading, failed > 0 && badge(`${count(failed)} failed`, "danger")),
      secondsLeft && el("p.muted.small", `About ${timeLeft(secondsLeft)}`),
      pictures.some(isPending) && el("progress", { value: share, "aria-label": "All analysis" }),
    ];
  }

  function draw() {
    const { all, loaded } = store.footage;
    const byState = Object.keys(STATES).flatMap((state) => all.filter((item) => item.state === state));
    showRows(byState.slice(0, limit));
    fill(parts.summary, all.length > 0 && summary(all));
    parts.empty.hidden = all.length > 0 || uploads.items.length > 0 || !loaded;
    parts.more.hidden = all.length <= limit;
    parts.more.textContent = `Show more (${count(all.length - limit)} not shown)`;
    const failed = [...all, ...uploads.items].filter(({ state }) => state === "failed").length;
    const pending = all.filter(isPending).length + uploads.pending.length;
    tabs.count("footage", pending || failed, pending ? "accent" : "danger");
  }

  parts.more.addEventListener("click", () => {
    limit += ROWS_AT_A_TIME;
    draw();
  });
  const [now, soon] = [oncePerFrame(draw), unhurried(draw)];
  bus.on("footage uploads", () => (uploads.pending.length || store.footage.all.some(isPending) ? soon : now)());
}
