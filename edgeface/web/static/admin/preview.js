// Sends a file twice: first to show what it would do, then, unchanged, to do it.

import { make } from "./dialogs.js";
import { attempt } from "./forms.js";

const MOST_ROWS = 200;

// `prepare()` gives a function of `isDryRun` that sends the form as it is now.
// `describe(answer)` gives a title, and rows of a text and a note.
export function withPreview(form, prepare, describe, finish) {
  const box = document.getElementById("preview");
  const [title, list, apply] = ["h2", "ul", "button"].map((tag) => box.querySelector(tag));
  let edits = 0;
  form.addEventListener("input", () => {
    edits++;
    box.hidden = true;
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    box.hidden = true;
    attempt(form, async () => {
      const [send, editsThen] = [prepare(), edits];
      const [heading, rows] = describe(await send(true));
      if (edits !== editsThen) return;
      const rest = rows.length > MOST_ROWS ? [[`And ${rows.length - MOST_ROWS} more.`, ""]] : [];
      const item = ([text, note]) =>
        make("li", "", make("div", "grow", text, make("small", "", note)));
      title.textContent = heading;
      list.replaceChildren(...[...rows.slice(0, MOST_ROWS), ...rest].map(item));
      apply.onclick = () => attempt(apply, async () => finish(await send(false)));
      box.hidden = false;
      box.focus();
    });
  });
}
