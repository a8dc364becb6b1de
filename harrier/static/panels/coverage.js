// What has been imaged, searched and reviewed, and what the pilot should change.

import { setUpCanopy } from "../coverage/canopy.js";
import { createLayer, drawLegend } from "../coverage/layer.js";
import { setUpTerrain } from "../coverage/terrain.js";
import { el, fill, refs, throttled } from "../lib/dom.js";
import { toast } from "../lib/feedback.js";
import { capitalised, plural } from "../lib/format.js";

const REFRESH_MS = 1500;

/** Rounded down: searched ground must not look larger than it is. */
const hectares = (m2) => (Math.floor(m2 / 100) / 100).toLocaleString("en", { minimumFractionDigits: 2 });

export default function (context) {
  const { root, api, base, bus, map, tabs } = context;
  const parts = refs(root);
  const layer = createLayer();
  const key = el("div");
  const choices = () => Object.fromEntries([...new FormData(parts.choices)].filter(([, value]) => value));
  let asked = 0;
  let told = null;

  function showTable(coverage) {
    const row = (name, areas) => el("tr", el("th", { scope: "row" }, name), ["imaged", "searched", "reviewed"].map((stage) => el("td", hectares(areas[`${stage}_m2`]))));
    const dayName = (day) => (day === "unknown" ? "Day not known" : day);
    fill(parts.parts, coverage.parts.map((part) => row(`${capitalised(part.sensor)}, ${dayName(part.day)}`, part)), coverage.parts.length > 1 && row("On the map", coverage));
    parts.table.hidden = !(parts.none.hidden = coverage.parts.length > 0);
    parts.updating.hidden = !coverage.updating;
    const { day } = parts.choices.elements;
    const listed = new Set([...day.options].map(({ value }) => value));
    for (const value of new Set(coverage.parts.map((part) => part.day))) if (!listed.has(value)) day.append(el("option", { value }, dayName(value)));
  }

  async function load() {
    const [chosen, turn] = [choices(), ++asked];
    const coverage = await api.get(`${base}/coverage`, chosen);
    if (turn !== asked) return;
    showTable(coverage);
    for (const element of [key, parts.legend]) drawLegend(element, chosen);
    layer.show(coverage.tiles, ({ x, y, stamp }) => `${base}/coverage/${x}/${y}.png?${new URLSearchParams({ ...chosen, stamp })}`);
  }

  const refresh = throttled(REFRESH_MS, load);
  const refreshAdvice = throttled(REFRESH_MS, async () => {
    const { items } = await api.get(`${base}/pilot-advice`);
    const notice = ({ text, sources, latest }) => el("p.notice.warn", text, el("span.small", ` Seen in ${latest}${sources > 1 ? ` and ${plural(sources - 1, "other")}` : ""}.`));
    for (const { fault, text } of items) if (told && !told.has(fault)) toast(`Tell the pilot: ${text}`, { tone: "warn" });
    told = new Set([...(told ?? []), ...items.map(({ fault }) => fault)]);
    fill(parts.advice, items.length > 0 && el("h3", "Tell the pilot"), items.map(notice));
    tabs.count("coverage", items.length, "danger");
  });

  map.addLayer("Ground searched", layer.group, { key });
  setUpCanopy(context, parts);
  setUpTerrain(context, parts);
  parts.choices.addEventListener("change", () => load().catch(refresh));
  bus.on("coverage.updated", () => (refresh(), refreshAdvice()));
  bus.on("sightings panel", () => (tabs.current === "coverage" || choices().stage === "reviewed") && refresh());
  bus.on("footage.updated", ({ state }) => state === "done" && refreshAdvice());
  bus.on("connection", (state) => state === "live" && (refresh(), refreshAdvice()));
}
