import { showLive, sleep } from "./live.js";

const part = (id) => document.getElementById(id);
let texts = null;
let round = null;
let pin = "";

function show(state) {
  const text = (key) => (texts?.[key] ?? "").replace("{name}", () => state.name);
  Object.assign(document.body.dataset, { screen: state.screen, side: state.side ?? "" });
  document.body.classList.toggle("flip", Boolean(state.flip));
  for (const id of ["title", "note"]) {
    if (part(id).textContent !== text(state[id])) part(id).textContent = text(state[id]);
  }
  part("title").classList.toggle("long", text(state.title).length > 48);
  for (const path of part("symbol").children) {
    path.classList.toggle("shown", path.classList.contains(state.screen));
  }
  // The next visitor must not glimpse the last one.
  if (state.screen === "idle") part("view").removeAttribute("src");
  if (state.round !== round) type("");
  round = state.round;
  const now = new Date();
  part("time").textContent = now.toLocaleTimeString(texts?.language, { timeStyle: "short" });
  part("date").textContent = now.toLocaleDateString(texts?.language, { dateStyle: "full" });
}

function type(digits) {
  pin = digits.slice(0, 12);
  part("digits").textContent = "●".repeat(pin.length);
}

function press(key) {
  if (document.body.dataset.screen !== "pin") return;
  if (/^[0-9]$/.test(key)) type(pin + key);
  if (key === "erase" || key === "backspace") type(pin.slice(0, -1));
  if (key === "enter" && pin) {
    const headers = { "Content-Type": "application/json" };
    fetch(`/kiosk/pin${location.search}`, { method: "POST", headers, body: JSON.stringify({ pin }) }).catch(() => {});
    type("");
  }
}

async function get(path) {
  const response = await fetch(path + location.search, { signal: AbortSignal.timeout(3000) });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

async function connect() {
  texts = await get("/kiosk/texts");
  document.documentElement.lang = texts.language;
  const keys = [..."123456789", "erase", "0", "enter"].map((value) =>
    Object.assign(document.createElement("button"), { value, textContent: texts[value] ?? value }),
  );
  part("pad").replaceChildren(...keys);
}

part("pad").onclick = (event) => press(event.target.value);
document.onkeydown = (event) => {
  if (event.key === "Enter") event.preventDefault();
  press(event.key.toLowerCase());
};
showLive(part("view"), `/kiosk/frame.jpg${location.search}`, () => !["idle", "pin"].includes(document.body.dataset.screen));

for (;;) {
  try {
    await connect();
    for (;;) {
      show(await get("/kiosk/state"));
      await sleep(document.body.dataset.screen === "idle" ? 250 : 100);
    }
  } catch {
    show({ screen: "idle", title: "offline" });
    await sleep(1000);
  }
}
