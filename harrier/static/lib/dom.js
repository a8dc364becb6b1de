// Building elements. Strings always become text nodes, so what a user typed can never become markup.

const SVG = "http://www.w3.org/2000/svg";
const PROGRESS_MS = 400;

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

/** el("button.button.primary", { onclick, "aria-label": "Save" }, "Save"). The attributes are optional. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** Replace an element's children, skipping null and false. */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** The descendants marked data-ref="name", by name. */
export function refs(root) {
  return Object.fromEntries([...root.querySelectorAll("[data-ref]")].map((element) => [element.dataset.ref, element]));
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `#icon-${name}`);
  return svg;
}

export function iconButton(name, label, onclick) {
  return el("button.button.quiet.square", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
}

export const badge = (text, tone = "") => el(`span.badge.${tone}`, text);

/** A list of [label, value] pairs. Pairs without a value are left out. */
export function facts(pairs) {
  return el("dl.facts", pairs.filter(([, value]) => value).map(([label, value]) => [el("dt", label), el("dd", value)]));
}

const FOCUSABLE = "button, a, input, select, textarea, summary";

/**
 * Returns a function that shows one element for each item, and renders an item again only when it is a new object.
 * If the element that it replaces held the focus, the same control of the new one gets it.
 */
export function keyedList(container, render) {
  let shown = new Map();
  let held = null;
  // Replacing a row between the press and the release of its button would swallow the click.
  container.addEventListener("pointerdown", ({ target }) => {
    if (target.closest(FOCUSABLE)) held = [...shown.keys()];
  });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => held && setTimeout(release));

  function release() {
    const items = held;
    held = null;
    if (items) show(items);
  }

  function show(items) {
    if (held) return void (held = items);
    const next = new Map(items.map((item) => [item, shown.get(item) ?? render(item)]));
    let refocus = null;
    for (const [item, element] of shown) {
      if (next.has(item)) continue;
      const index = element.contains(document.activeElement) ? [...element.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement) : -1;
      if (index >= 0) refocus = next.get(items.find(({ id }) => id === item.id))?.querySelectorAll(FOCUSABLE)[index];
      element.remove();
    }
    let cursor = container.firstChild;
    for (const element of next.values()) {
      if (element === cursor) cursor = cursor.nextSibling;
      else container.insertBefore(element, cursor);
    }
    refocus?.focus({ preventScroll: true });
    shown = next;
  }
  return show;
}

/** Many calls make one, before the next frame is drawn. A hidden tab draws none. */
export function oncePerFrame(action) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      action();
    });
  };
}

/** Runs soon after a call, never twice at once, and at most once in `restMs`. A failure waits for the next call. */
export function throttled(restMs, action) {
  let [busy, again] = [false, false];
  return async function run() {
    if (busy) return void (again = true);
    [busy, again] = [true, false];
    await Promise.resolve(action()).catch((error) => error.status === undefined && reportError(error));
    await new Promise((resolve) => setTimeout(resolve, restMs));
    busy = false;
    if (again) run();
  };
}

/** For progress: a few times a second at most, since the browser shares its cores with the detector. */
export const unhurried = (draw) => throttled(PROGRESS_MS, oncePerFrame(draw));

/** A theme variable's present value, for a canvas. */
export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
