// Telling and asking. Strings become text here, and are never parsed as HTML.

export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

let timer;
export function toast(text, isBad = false) {
  const box = document.getElementById("toast");
  box.replaceChildren(text && make("p", isBad ? "bad" : "", text));
  clearTimeout(timer);
  timer = setTimeout(() => box.replaceChildren(), isBad ? 12_000 : 5000);
}

export function ask(question, yes) {
  const dialog = document.getElementById("question");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
