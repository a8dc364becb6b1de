// Taking files from a drop or a chooser, and showing them on their way. It draws into the Footage panel.

import { chosenFiles, droppedFiles } from "../incident/dropped-files.js";
import { badge, el, fill, icon, iconButton, keyedList, refs, unhurried } from "../lib/dom.js";
import { toast } from "../lib/feedback.js";
import { bytes, percent, plural, timeLeft } from "../lib/format.js";

const MAX_ROWS = 50;

function acceptDrops(add, allowed) {
  const cover = document.body.appendChild(el(".drop-cover", { hidden: true }, allowed ? "Drop to add to this incident" : "A viewer cannot add footage"));
  const hasFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");
  // A panel with a drop target of its own calls preventDefault first. Dragging a crop must not upload it.
  addEventListener("dragstart", (event) => event.target instanceof Image && event.preventDefault());
  addEventListener("dragover", (event) => {
    cover.hidden = !hasFiles(event) || event.defaultPrevented;
    if (hasFiles(event)) event.preventDefault();
  });
  addEventListener("dragleave", ({ relatedTarget }) => (cover.hidden ||= !relatedTarget));
  addEventListener("drop", async (event) => {
    cover.hidden = true;
    if (!hasFiles(event) || event.defaultPrevented) return;
    event.preventDefault();
    if (allowed) add(await droppedFiles(event.dataTransfer));
  });
}

export default function ({ bus, uploads, tabs, can }) {
  const parts = refs(document.querySelector("#panel-footage"));

  function add(files) {
    if (!files.length) return toast("There are no files in that folder.", { tone: "warn" });
    uploads.add(files);
    tabs.open("footage");
  }

  acceptDrops(add, can("reviewer"));
  if (!can("reviewer")) return;
  for (const [button, input] of [[parts.chooseFiles, parts.files], [parts.chooseFolder, parts.folder]]) {
    button.addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      add(chosenFiles(input));
      input.value = "";
    });
  }

  const updates = new WeakMap();
  const showRows = keyedList(parts.uploads, (upload) => {
    const state = el("span");
    const progress = el("progress", { "aria-label": `Upload of ${upload.path}` });
    const detail = el("p.muted.small.figures");
    const problem = el("p.notice.danger.small");
    const retry = iconButton("refresh-cw", `Send ${upload.path} again`, () => uploads.retry([upload]));
    updates.set(upload, (bytesPerSecond) => {
      const sending = upload.state !== "failed";
      const onItsWay = upload.state === "sending" ? badge(`Uploading ${percent(upload.share)}`, "accent") : badge("Resuming", "warn");
      fill(state, sending ? onItsWay : badge("Not sent", "danger"));
      Object.assign(progress, { value: upload.share, hidden: !sending });
      const seconds = upload.state === "sending" && bytesPerSecond && (upload.file.size * (1 - upload.share)) / bytesPerSecond;
      detail.textContent = upload.file ? [bytes(upload.file.size), seconds && timeLeft(seconds)].filter(Boolean).join(" · ") : "";
      problem.textContent = upload.error ?? "";
      retry.hidden = sending || !upload.file;
    });
    const name = el(".grow", el("p.truncate", { title: upload.path }, el("strong", upload.path.split("/").at(-1))), detail);
    const cancel = iconButton("x", `Do not send ${upload.path}`, () => uploads.remove([upload]));
    return el("li.item.footage-item", el(".row", icon("upload"), name, state, retry, cancel), progress, problem);
  });

  const unsent = () => uploads.items.filter(({ state, file }) => file && state === "failed");
  parts.stopUploads.addEventListener("click", () => uploads.remove(uploads.pending));
  parts.resend.addEventListener("click", () => uploads.retry(unsent()));

  function draw() {
    const { pending, progress, duplicates } = uploads;
    const rows = uploads.items.filter(({ state, share }) => state !== "waiting" || share > 0).slice(0, MAX_ROWS);
    showRows(rows);
    const lanes = rows.filter(({ state }) => state === "sending").length;
    for (const upload of rows) updates.get(upload)?.(progress.bytesPerSecond / lanes);
    const secondsLeft = progress.bytesPerSecond && (progress.total - progress.sent) / progress.bytesPerSecond;
    parts.sending.hidden = !pending.length;
    parts.sendingTitle.textContent = `${plural(pending.length, "file")} to upload`;
    parts.sendingText.textContent = `${bytes(progress.sent)} of ${bytes(progress.total)}${secondsLeft ? ` · ${timeLeft(secondsLeft)}` : ""}`;
    parts.sendingBar.value = progress.sent / progress.total || 0;
    parts.resend.hidden = unsent().length < 2;
    parts.resend.textContent = `Send ${plural(unsent().length, "file")} again`;
    parts.duplicates.textContent = duplicates ? `Already here, so not added again: ${plural(duplicates, "file")}.` : "";
  }
  bus.on("uploads", unhurried(draw));
}
