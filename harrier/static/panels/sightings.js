// The ranked list, its filters and the sensitivity control.

import { isDismissed, isOpen, kindBadge, positionSummary, scoreOf, secondLookBadge, sourceOf, verdictBadge } from "../incident/sighting.js";
import { isWhole } from "../incident/summaries.js";
import { el, fill, icon, refs, unhurried } from "../lib/dom.js";
import { toast } from "../lib/feedback.js";
import { count, plural } from "../lib/format.js";
import { VirtualList } from "../lib/virtual-list.js";

const ROW_HEIGHT_PX = 80;
const PAGE_ROWS = 8;
const filtersFor = (review) => [
  { label: "To review", admits: review.waits, empty: "Nothing left to review" },
  { label: "Kept", admits: (sighting) => !isOpen(sighting) && !isDismissed(sighting), empty: "No person, clue or unsure sighting yet" },
  { label: "All", admits: () => true },
];

function sensitivityControl({ api, base, bus, store }, { sensitivity: slider, threshold }) {
  // More sensitive is to the right, which is a lower score.
  const chosen = () => Number((1 - slider.valueAsNumber).toFixed(2));
  function show(score) {
    threshold.textContent = `score ≥ ${score.toFixed(2)}`;
    if (!slider) return;
    slider.value = 1 - score;
    slider.setAttribute("aria-valuetext", `Scores of ${score.toFixed(2)} or more`);
  }
  let saving = Promise.resolve();
  function save(score) {
    saving = saving.then(() => api.patch(base, { min_score: score })).catch((error) => {
      toast(error.message, { tone: "danger" });
      show(store.incident.min_score);
    });
  }
  slider?.addEventListener("input", () => show(chosen()));
  slider?.addEventListener("change", () => save(chosen()));
  bus.on("incident", (incident) => show(incident.min_score));
  show(store.incident.min_score);
}

export default function (context) {
  const { root, bus, store, slots, tabs, review } = context;
  const parts = refs(root);
  const filters = filtersFor(review);
  let [filter] = filters;
  let known = {};

  function listed() {
    const { all } = store.sightings;
    if (known.all !== all || known.filter !== filter) known = { all, filter, items: all.filter(filter.admits) };
    return known.items;
  }

  function render(sighting) {
    const [view] = sighting.detections;
    const located = sighting.lat !== null;
    const attributes = { role: "option", id: `sighting-${sighting.id}`, onclick: () => store.select(sighting) };
    return el(
      ".sighting-row",
      attributes,
      view ? el("img.crop", { src: view.crop_url, alt: "" }) : el(".crop"),
      el(
        ".grow.figures",
        el(
          ".row.heading",
          el("strong.number", `#${sighting.number}`),
          verdictBadge(sighting),
          secondLookBadge(sighting),
          kindBadge(sighting),
          isWhole(sighting) && slots.render("sighting.badges", sighting),
          el("span.grow"),
          scoreOf(sighting) && el("span.small", el("span.visually-hidden", "score "), scoreOf(sighting)),
        ),
        el(`.row.place.small.${located ? "" : "warn"}`, icon(located ? "map-pin" : sighting.seen_from ? "drone" : "map-pin-off"), positionSummary(sighting)),
        view && el(".muted.small.truncate", sourceOf(view)),
      ),
    );
  }

  let items = [];
  const list = new VirtualList(parts.list, {
    rowHeight: ROW_HEIGHT_PX,
    render,
    decorate(row, sighting, index) {
      row.setAttribute("aria-selected", sighting.id === store.selected?.id);
      row.setAttribute("aria-posinset", index + 1);
      row.setAttribute("aria-setsize", items.length);
    },
    onShow: (shown) => store.summaries.complete(shown),
  });

  const buttons = filters.map((choice) => {
    function onclick() {
      filter = choice;
      parts.list.scrollTop = 0;
      draw();
    }
    return el("button.button.quiet", { type: "button", onclick }, choice.label, " ", el("span.figures"));
  });

  function draw() {
    const { all, loaded } = store.sightings;
    filters.forEach((choice, index) => {
      buttons[index].lastChild.textContent = count(all.filter(choice.admits).length) + (loaded ? "" : "+");
      buttons[index].setAttribute("aria-pressed", choice === filter);
    });
    drawRemaining(all);
    items = listed();
    parts.list.hidden = !items.length;
    parts.empty.hidden = items.length > 0 || !loaded;
    const advice = !all.length && "They appear here, best first, as footage is analysed.";
    fill(parts.empty, icon("scan-eye"), el("strong", all.length ? filter.empty : "No sightings yet"), advice);
    list.items = items;
    pointAtSelected();
  }

  function drawRemaining(all) {
    const [open, second, mine] = [isOpen, (sighting) => sighting.awaits_second, review.waits].map((counts) => all.filter(counts).length);
    const busy = store.footage.all.filter(({ state }) => state === "queued" || state === "running").length;
    const left = [`${count(open)} unreviewed`, second && `${count(second)} for a second look`, busy && `${plural(busy, "file")} still being analysed`];
    parts.remaining.textContent = left.filter(Boolean).join(" · ");
    parts.progress.value = all.length ? 1 - (open + second) / all.length : 0;
    if (parts.start) parts.start.disabled = !mine;
    tabs.count("sightings", mine);
  }

  function pointAtSelected() {
    const row = parts.list.querySelector("[aria-selected=true]");
    if (row) parts.list.setAttribute("aria-activedescendant", row.id);
    else parts.list.removeAttribute("aria-activedescendant");
  }

  parts.filters.append(...buttons);
  parts.list.addEventListener("keydown", (event) => {
    const index = items.findIndex(({ id }) => id === store.selected?.id);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE_ROWS, PageUp: -PAGE_ROWS, Home: -Infinity, End: Infinity, Enter: 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    store.select(items[Math.max(0, Math.min(items.length - 1, index + step))]);
  });
  parts.start?.addEventListener("click", () => {
    buttons[0].click();
    review.start();
  });
  bus.on("sightings", draw);
  bus.on("footage", unhurried(() => drawRemaining(store.sightings.all)));
  bus.on("selected", (sighting) => {
    const index = items.findIndex(({ id }) => id === sighting?.id);
    if (index >= 0) list.reveal(index);
    else list.draw();
    pointAtSelected();
  });
  bus.on("panel", (name) => name === "sightings" && (review.queue = listed));
  review.queue = listed;
  sensitivityControl(context, parts);
  draw();
}
