// Sends a form, or a button, to the API.
//   data-api      the method and the path. Without JSON for an answer, a file is saved.
//   data-send     a button's JSON
//   data-confirm  a question to ask first
//   data-done     what to say afterwards; {field} is taken from the answer
//   data-then     an address to go to, with {field} likewise, or "reload". Else parts are refreshed.
//   data-show     the id of an element to show, with its data-answer="field" filled in
//   data-restarts  the daemon may restart: it is waited for, and the whole page is refreshed
//   data-repeats  on a box that must hold the same as the one of that name
// "sent" and "refused" bubble from the form or button, with the answer or the Refusal as `detail`.

import { api, messageOf, Refusal, sentence, sleep } from "./api.js";
import { ask, make, toast } from "./dialogs.js";
import { refresh } from "./parts.js";
import { bodyOf, markSaved } from "./values.js";

const RESTART_MS = 60_000;
export const CAN_BE_FORCED = ["already_enrolled", "someone_else"];
const filled = (text, answer) => text.replace(/\{(\w+)\}/g, (whole, key) => answer[key] ?? whole);
const tell = (source, name, detail) =>
  source.dispatchEvent(new CustomEvent(name, { bubbles: true, detail }));

export function showAnswer(id, answer) {
  const box = document.getElementById(id);
  for (const slot of box.querySelectorAll("[data-answer]"))
    slot.textContent = answer[slot.dataset.answer];
  box.hidden = false;
  box.focus();
}

// Runs one action at a time for a form or a button, and shows any refusal beside it.
// It is not disabled meanwhile, since that would drop the keyboard's focus.
export async function attempt(source, action) {
  if (source.ariaBusy === "true") return;
  source.ariaBusy = "true";
  source.querySelector(":scope > .notice[role=alert]")?.remove();
  try {
    await action();
  } catch (error) {
    if (source.tagName === "FORM") {
      const notice = source.appendChild(make("p", "notice bad row between", messageOf(error)));
      if (error.status === 409 && source.dataset.was) notice.append(startAfreshButton(source));
      notice.setAttribute("role", "alert");
      notice.scrollIntoView({ block: "nearest" });
    } else toast(messageOf(error), true);
    tell(source, "refused", error);
  } finally {
    source.ariaBusy = null;
  }
}

// A photo that seems to be of someone else is added only after a second question.
async function insisting(request, content) {
  try {
    return await api(request, content);
  } catch (error) {
    const question = `${error.message} Add the picture all the same?`;
    if (!CAN_BE_FORCED.includes(error.reason) || !(await ask(question, "Add anyway"))) throw error;
    return api(request, { ...content, force: true });
  }
}

async function restarted(settings) {
  const endsAt = Date.now() + RESTART_MS;
  for (let now = settings; now.restarting; ) {
    toast("Restarting…");
    if (Date.now() > endsAt) {
      throw new Refusal(
        "edgeface has not come back. It undoes the new settings by itself, within 3 minutes.",
      );
    }
    await sleep(400);
    now = await api("GET /api/settings").catch(() => now);
  }
  toast("");
  scrollTo(0, 0);
  document.querySelector("main").focus();
}

function startAfreshButton(form) {
  const button = Object.assign(make("button", "", "Load it afresh"), { type: "button" });
  button.onclick = () => {
    markSaved(form);
    refresh({ forced: form });
  };
  return button;
}

async function send(source, content, label) {
  const { api: request, confirm, done, then, show } = source.dataset;
  if (confirm && !(await ask(confirm, label))) return;
  const answer = await insisting(request, content);
  if (source.tagName === "FORM") markSaved(source);
  if (answer instanceof File) {
    const href = URL.createObjectURL(answer);
    Object.assign(make("a", ""), { href, download: answer.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  tell(source, "sent", answer);
  const message =
    done && [filled(done, answer), ...(answer.warnings ?? []).map(sentence)].join(" ");
  if (then) {
    if (message) sessionStorage.toast = message;
    return then === "reload" ? location.reload() : location.assign(filled(then, answer));
  }
  if ("restarts" in source.dataset) await restarted(answer);
  await refresh({ forced: source.tagName === "FORM" ? source : null });
  if (message) toast(message);
  if (show) showAnswer(show, answer);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  attempt(form, () => send(form, bodyOf(form), event.submitter?.textContent ?? "Save"));
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-api]");
  if (!button) return;
  const content = button.dataset.send && JSON.parse(button.dataset.send);
  attempt(button, () => send(button, content, button.textContent));
});

document.addEventListener("input", ({ target: { form } }) => {
  for (const again of form?.querySelectorAll("[data-repeats]") ?? []) {
    const isSame = again.value === form.elements[again.dataset.repeats].value;
    again.setCustomValidity(isSame ? "" : "The two do not match.");
  }
});
