// What every administration page does.

import "./forms.js";
import { toast } from "./dialogs.js";
import { followChanges, refresh } from "./parts.js";
import { hasEdits } from "./values.js";

const rememberList = () => sessionStorage.setItem(`list ${location.pathname}`, location.href);

// A form with data-filter keeps its values in the address, so Back and bookmarks bring them back.
function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `${location.pathname}?${query}`.replace(/\?$/, ""));
  rememberList();
  refresh();
}

for (const form of document.querySelectorAll("form[data-filter]")) {
  let timer;
  rememberList();
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(filter, 200, form);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    filter(form);
  });
}

// A link with data-back leads to its list as it was left.
for (const link of document.querySelectorAll("a[data-back]")) {
  link.href = sessionStorage.getItem(`list ${link.pathname}`) ?? link.href;
  link.addEventListener("click", (event) => {
    if (document.referrer !== link.href || history.length < 2) return;
    event.preventDefault();
    history.back();
  });
}

// The browser knows the time zones, which spares a small board reading them all.
document.addEventListener("focusin", ({ target: { list } }) => {
  if (list?.id !== "timezone" || list.options.length > 1) return;
  list.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
});

document.getElementById("menu")?.addEventListener("click", ({ currentTarget: button }) => {
  button.ariaExpanded = String(button.ariaExpanded !== "true");
});

addEventListener("beforeunload", (event) => {
  if (hasEdits(document) || document.querySelector("[data-unfinished]")) event.preventDefault();
});
addEventListener("pageshow", ({ persisted }) => persisted && refresh());

if (sessionStorage.toast) toast(sessionStorage.toast);
sessionStorage.removeItem("toast");
// After the page's own scripts, which may prepare a form.
addEventListener("DOMContentLoaded", followChanges);
