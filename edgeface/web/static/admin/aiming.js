// The live picture, and advice on it. The door pauses only for as long as this page keeps asking.

import { api, messageOf, sleep } from "./api.js";
import { make } from "./dialogs.js";
import { watch } from "./view.js";

const LONGEST_MS = 5 * 60_000;
const TOPICS = { aim: "Aim", light: "Light", focus: "Focus" };
const { station } = document.getElementById("aiming").dataset;
const [button, list] = [document.getElementById("aim"), document.getElementById("advice")];
let current;

function row([topic, advice]) {
  const text = make("div", "grow", TOPICS[topic] ?? topic, make("small", "", advice ?? ""));
  return make(
    "li",
    "",
    text,
    advice ? make("span", "badge warn", "Check") : make("span", "badge good", "Good"),
  );
}

function stop() {
  current = null;
  button.textContent = "Start aiming";
  list.replaceChildren();
}

async function aim() {
  const round = { endsAt: Date.now() + LONGEST_MS };
  current = round;
  button.textContent = "Stop aiming";
  while (current === round && !document.hidden && Date.now() < round.endsAt) {
    const rows = await api(`POST /api/camera/aim?station=${station}`).then(
      (advice) => Object.entries(advice).map(row),
      (error) => [make("li", "quiet", messageOf(error))],
    );
    if (current === round) list.replaceChildren(...rows);
    await sleep(600);
  }
  if (current === round) stop();
}

button?.addEventListener("click", () => (current ? stop() : aim()));
watch(document.getElementById("view"), station);
