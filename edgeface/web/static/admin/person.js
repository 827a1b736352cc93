// A person's page: adding photos, and reading a card. All goes to their id, never to a name.

import { api, messageOf, Refusal, sentence } from "./api.js";
import { capture } from "./capture.js";
import { make, toast } from "./dialogs.js";
import { attempt, CAN_BE_FORCED } from "./forms.js";
import { refresh } from "./parts.js";

const { person } = document.getElementById("photo-tools").dataset;
const files = document.getElementById("files");
const READS = 4; // Of five seconds each.
let queue = Promise.resolve();

function enrol(label, path, content) {
  const row = document.getElementById("outcomes").appendChild(make("li", "wraps"));
  function show(tone, verdict, note = "", ...more) {
    const text = make("div", "grow", label, make("small", "", note));
    row.replaceChildren(text, make("span", `badge ${tone}`, verdict), ...more);
  }
  async function send(force) {
    try {
      const { added, warnings } = await api(
        `POST ${path}?person=${person}&force=${force}`,
        content,
      );
      if (warnings.length) show("warn", "Added, with a doubt", warnings.map(sentence).join(" "));
      else show("good", added ? "Added" : "Already there");
    } catch (error) {
      const anyway = Object.assign(make("button", "", "Add anyway"), { onclick: () => join(true) });
      const message =
        error.status === 404 && content ? "This person has been erased." : messageOf(error);
      show("bad", "Refused", message, ...(CAN_BE_FORCED.includes(error.reason) ? [anyway] : []));
    }
    delete row.dataset.unfinished;
    await refresh();
  }
  function join(force) {
    show("", "Waiting");
    row.dataset.unfinished = "";
    queue = queue.then(() => send(force));
  }
  join(false);
}

async function readCard(button) {
  toast(`Hold the card to the reader at ${button.dataset.reader}.`);
  for (let read = 0; read < READS; read++) {
    const { card } = await api(`POST /api/cards/read?station=${button.dataset.reader}`);
    if (!card) continue;
    Object.assign(document.querySelector("[name=card]"), { value: card }).focus();
    return toast(`The card ${card} was read. If it is theirs, add it.`);
  }
  throw new Refusal("No card was presented.");
}

document.getElementById("choose").addEventListener("click", () => files.click());
files.addEventListener("change", () => {
  for (const file of files.files) enrol(file.name, "/api/enroll", file);
  files.value = "";
});
document.addEventListener("click", ({ target }) => {
  const { capture: station, reader } = target.dataset;
  if (station) capture(station, (id) => enrol("From the camera", `/api/captures/${id}/approve`));
  if (reader) attempt(target, () => readCard(target));
});
