// The schedule editor. Its text is what is saved; the rows write it, and the server draws it.

import { fetchPage } from "./parts.js";

const WEEK = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const textOf = (editor) => editor.querySelector("[data-text]");

function daysInWords(days) {
  const weekdays = days.filter((day) => WEEK.includes(day));
  const isRun = weekdays.length > 2 && WEEK.join().includes(weekdays.join());
  const run = [`${weekdays[0]}-${weekdays.at(-1)}`, ...days.slice(weekdays.length)];
  return (isRun ? run : days).join(", ");
}

function rowInWords(row) {
  const days = [...row.querySelectorAll(":checked")].map((box) => box.value);
  const [from, to] = [...row.querySelectorAll("[type=time]")];
  from.required = to.required = Boolean(days.length && (from.value || to.value));
  const hours = from.value || to.value ? ` ${from.value}-${to.value}` : "";
  return days.length ? daysInWords(days) + hours : "";
}

async function draw(editor, parts) {
  const text = textOf(editor).value;
  const page = await fetchPage(`/admin/week?${new URLSearchParams({ text })}`);
  for (const part of text === textOf(editor).value ? parts : []) {
    const fresh = page?.querySelector(part);
    if (fresh) editor.querySelector(part).replaceChildren(...fresh.children);
  }
}

function writeText(editor) {
  const text = [...editor.querySelectorAll(".hours")].map(rowInWords).filter(Boolean).join("; ");
  textOf(editor).value = { "": "never", "Mon-Sun, Holidays": "always" }[text] ?? text;
  draw(editor, ["[data-grid]"]);
}

document.addEventListener("input", ({ target }) => {
  const editor = target.closest("[data-week]");
  if (!editor) return;
  if (target === textOf(editor)) draw(editor, ["[data-grid]", "[data-rows]"]);
  else writeText(editor);
});

document.addEventListener("click", ({ target }) => {
  const editor = target.closest("[data-week]");
  if (!editor) return;
  if ("add" in target.dataset) {
    const rows = editor.querySelector("[data-rows]");
    rows.append(editor.querySelector("template").content.cloneNode(true));
    rows.lastElementChild.querySelector("input").focus();
  } else if ("remove" in target.dataset) {
    target.closest(".hours").remove();
    editor.querySelector("[data-add]").focus();
    writeText(editor);
  } else if (target.dataset.preset) {
    textOf(editor).value = target.dataset.preset;
    draw(editor, ["[data-grid]", "[data-rows]"]);
  }
});
