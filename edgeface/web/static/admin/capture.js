// Takes views from the camera. It looks only while this page asks, and stores only on approval.

import { api, messageOf, sentence } from "./api.js";
import { make } from "./dialogs.js";
import { watch } from "./view.js";

const dialog = document.getElementById("capture");
const [camera, views, status] = [".camera", ".photos", "[role=status]"].map((part) =>
  dialog.querySelector(part),
);
const button = (value) => dialog.querySelector(`[value=${value}]`);
let current; // The round in hand. An earlier one stops when it sees that it is not.

function show(text, ...choices) {
  status.textContent = text;
  for (const value of ["again", "approve"]) button(value).hidden = !choices.includes(value);
}

function discard() {
  if (current?.id) api(`DELETE /api/captures/${current.id}`).catch(() => {}); // It expires anyway.
  current = null;
}

async function take(station) {
  discard();
  const round = {};
  current = round;
  camera.hidden = false;
  views.replaceChildren();
  show("Ask them to look at the camera.");
  button("cancel").focus();
  watch(camera, station, () => current === round && !camera.hidden);
  try {
    let draft = await api(`POST /api/captures?station=${station}`);
    round.id = draft.id;
    while (current === round && !draft.finished) {
      draft = await api(`POST /api/captures/${draft.id}`);
      if (current === round)
        show(
          `${draft.taken} of ${draft.wanted} views. ${draft.advice ? sentence(draft.advice) : ""}`,
        );
    }
    if (current === round) offer(draft);
  } catch (error) {
    if (current === round) show(messageOf(error), "again");
  }
}

function offer({ id, taken, wanted, advice }) {
  camera.hidden = true;
  if (!taken) return show(`No view was good enough. ${sentence(advice)}`, "again");
  for (let number = 0; number < taken; number++) {
    const image = Object.assign(make("img", ""), {
      src: `/api/captures/${id}/${number}`,
      alt: `View ${number + 1}`,
    });
    views.append(make("li", "", image));
  }
  const shortfall =
    taken < wanted
      ? `Only ${taken} of ${wanted} views were good enough, so they may often be missed. `
      : "";
  show(`${shortfall}Is this ${document.getElementById("title").textContent}?`, "again", "approve");
}

// `approve` gets the id of the views, if the administrator says that they are of the right person.
export function capture(station, approve) {
  dialog.onclose = discard;
  button("cancel").onclick = () => dialog.close();
  button("again").onclick = () => take(station);
  button("approve").onclick = () => {
    approve(current.id);
    current = null;
    dialog.close();
  };
  dialog.showModal();
  take(station);
}
