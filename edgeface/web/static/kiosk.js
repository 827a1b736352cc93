// Draws the `Screen` that web/screens.py made, and sends each key as it is pressed.
import { showLive, sleep } from "./live.js";

const LINES = ["banner", "name", "title", "note", "advice", "contact", "countdown"];
const WITHOUT_CAMERA = ["idle", "pad", "fault"];
const KEYBOARD = { Backspace: "erase", Enter: "enter", Escape: "cancel", "*": "cancel" };
const SMALLEST_TEXT = 0.62;

const part = (id) => document.getElementById(id);
let texts = { offline: "…" };
let shown = {};
let sending = Promise.resolve();

// Keeps `?station=`.
function address(path, more = {}) {
  const url = new URL(path, location);
  for (const pair of [...new URLSearchParams(location.search), ...Object.entries(more)]) url.searchParams.set(...pair);
  return url;
}

async function call(url, options = {}) {
  const response = await fetch(url, { signal: AbortSignal.timeout(3000), ...options });
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

// One after another, so that quick digits keep their order.
function post(path, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  sending = sending.then(() => call(address(path), options)).catch(() => {});
}

const press = (key) => post("/kiosk/key", { key, round: shown.round });

function button({ label, key, post: path, body = {}, href }) {
  const onclick = () => (href ? location.assign(address(href)) : path ? post(path, body) : press(key));
  return Object.assign(document.createElement("button"), { textContent: label, value: key ?? "", onclick });
}

// Words are broken only once they cannot be made any smaller.
function fit(box) {
  const overflows = () => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight;
  box.classList.remove("tight");
  for (let size = 1; size >= SMALLEST_TEXT; size -= 0.06) {
    box.style.setProperty("--fit", size);
    if (!overflows()) return;
  }
  box.classList.add("tight");
}

const fitAll = () => [part("panel"), ...part("pad").children].forEach(fit);

function show(screen) {
  const before = shown;
  const differs = (key) => JSON.stringify(screen[key]) !== JSON.stringify(before[key]);
  shown = screen;
  Object.assign(document.body.dataset, { look: screen.look, side: screen.side ?? "" });
  for (const id of LINES.filter(differs)) part(id).textContent = screen[id] ?? "";
  for (const id of ["buttons", "links"].filter(differs)) part(id).replaceChildren(...(screen[id] ?? []).map(button));
  for (const path of part("symbol").children) path.classList.toggle("shown", path.classList.contains(screen.look));
  part("digits").textContent = "●".repeat(screen.digits ?? 0);
  if (differs("wrong_pins") && screen.wrong_pins) part("panel").animate({ translate: ["0", "3%", "-3%", "3%", "0"] }, 350);
  // The next visitor must not glimpse the last one.
  if (WITHOUT_CAMERA.includes(screen.look)) part("view").removeAttribute("src");
  if (["look", "buttons", ...LINES].some(differs)) fitAll();
}

function showFace(face, flip) {
  document.body.classList.toggle("flip", flip);
  const [width, height, x, y, span] = face ?? [1, 1, 0, 0, 0];
  part("guide").setAttribute("viewBox", `0 0 ${width} ${height}`);
  const shape = { cx: x, cy: y - span * 0.3, rx: span * 1.6, ry: span * 2.1 };
  for (const [name, value] of Object.entries(shape)) part("ring").setAttribute(name, value);
}

function showClock(offset_s) {
  const now = new Date(Date.now() + offset_s * 1000);
  part("time").textContent = now.toLocaleTimeString(texts.language, { timeStyle: "short", timeZone: "UTC" });
  part("date").textContent = now.toLocaleDateString(texts.language, { dateStyle: "full", timeZone: "UTC" });
}

async function follow() {
  texts = await (await call(address("/kiosk/texts"))).json();
  document.documentElement.lang = texts.language;
  const keys = [..."123456789", "erase", "0", "enter"];
  part("pad").replaceChildren(...keys.map((key) => button({ key, label: texts[key] ?? key })));
  for (let after = ""; ; ) {
    // A page that nobody can see must not pass for a screen that shows the cues.
    while (document.hidden) await sleep(200);
    const response = await call(address("/kiosk/state", { after }));
    const scene = await response.json();
    after = response.headers.get("ETag");
    showClock(scene.utc_offset_s);
    showFace(scene.face, scene.flip);
    show(scene.screen);
  }
}

document.onkeydown = (event) => {
  const key = KEYBOARD[event.key] ?? event.key.match(/^[0-9]$/)?.[0];
  if (!key) return;
  event.preventDefault();
  if (!event.repeat) press(key);
};
window.onresize = fitAll;
showLive(part("view"), address("/kiosk/frame.jpg"), () => !WITHOUT_CAMERA.includes(document.body.dataset.look));

for (;;) {
  await follow().catch(() => show({ look: "fault", title: texts.offline, contact: texts.contact }));
  await sleep(1000);
}
