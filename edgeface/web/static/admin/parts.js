// Keeps the page up to date by fetching it again, and swapping the parts that have changed.
// A part is a section with an id, or has data-part. Those with data-live follow by themselves.

import { sleep } from "./api.js";
import { formsIn, hasEdits, markSaved } from "./values.js";

const PARTS = "section[id], [data-part]";
const FOCUSABLE = "a[href], button, input, select, textarea, summary";
const EVERY_MS = 2000;
const asSent = new WeakMap();
let latest = 0;

function adopt(root) {
  for (const part of [root, ...root.querySelectorAll(PARTS)]) asSent.set(part, part.outerHTML);
  formsIn(root).forEach(markSaved);
}

function swap(part, fresh) {
  const place = [...part.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  const open = [...part.querySelectorAll("details[open][id]")].map((details) => details.id);
  part.replaceWith(fresh);
  adopt(fresh);
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  if (place < 0) return;
  const controls = [...fresh.querySelectorAll(FOCUSABLE)];
  (controls[place] ?? controls.at(-1) ?? document.querySelector("main")).focus({
    preventScroll: true,
  });
}

function showOffline(text) {
  const notice = document.getElementById("offline");
  if (notice.textContent !== text) Object.assign(notice, { textContent: text, hidden: !text });
  document.body.classList.toggle("offline", Boolean(text));
}

export async function fetchPage(address) {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(8000) });
    if (!response.headers.get("Content-Type").includes("html")) return null;
    return new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return null;
  }
}

// A part with unsaved edits is left alone. `forced` is swapped even if it is as it was.
export async function refresh({ selector = PARTS, address = location.href, forced } = {}) {
  const turn = selector === PARTS ? ++latest : latest;
  const page = await fetchPage(address);
  if (turn !== latest) return;
  if (!page) return showOffline("edgeface does not answer. What you see here may be out of date.");
  if (page.getElementById("login")) {
    return hasEdits(document)
      ? showOffline("You are logged out. Log in again in another tab.")
      : location.reload();
  }
  const failure = !document.getElementById("failure") && page.querySelector("#failure p");
  showOffline(failure ? failure.textContent : "");
  for (const part of document.querySelectorAll(selector)) {
    const fresh = page.getElementById(part.id);
    const isDue = fresh && (fresh.outerHTML !== asSent.get(part) || part.contains(forced ?? null));
    if (isDue && part.isConnected && !hasEdits(part)) swap(part, document.adoptNode(fresh));
  }
}

export async function followChanges() {
  adopt(document.body);
  while (document.getElementById("notices")) {
    await sleep(EVERY_MS);
    if (document.hidden || document.querySelector("dialog[open]")) continue;
    const notices = document.getElementById("notices");
    const hasMore = document.querySelector("[data-live]:not(#notices)");
    await refresh({ selector: "[data-live]", address: hasMore ? location.href : "/admin/notices" });
    if (!notices.isConnected) await refresh(); // Such as a trial that has ended.
  }
}
