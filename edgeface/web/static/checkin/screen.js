// One screen at a time, and the way back to the kiosk for whoever walks off.

import { api, messageOf, Refusal } from "../admin/api.js";

// Nobody can check in meanwhile, so it is short unless someone is logged in or has a text to read.
const ALONE_MS = { short: 20_000, long: 60_000 };
const problem = document.getElementById("problem");
let token = null; // Kept nowhere else, so it goes with the page.
let touchedMs = performance.now();

export const words = { back: "Back", leave: "Close", ok: "OK", space: "Space", erase: "Erase" };

// Strings become text nodes, so nothing is ever read as HTML.
export function make(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = Object.assign(document.createElement(tag || "div"), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// `request` is a method and a path. The station is the kiosk's.
export function call(request, content) {
  const station = location.search.slice(1);
  const whole = station ? `${request}${request.includes("?") ? "&" : "?"}${station}` : request;
  return api(whole, content, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
}

export function keepToken(given) {
  token = given;
}

export async function leave() {
  document.body.replaceChildren();
  if (token) await call("DELETE /session").catch(() => {});
  // A page of the browser's own, about a lost connection, would have no way back.
  while (!(await fetch("/").catch(() => null))) await new Promise((go) => setTimeout(go, 1000));
  location.replace(`/${location.search}`);
}

// One action at a time, so that a double tap does nothing twice.
export async function attempt(action) {
  if (document.body.ariaBusy === "true") return;
  document.body.ariaBusy = "true";
  problem.textContent = "";
  try {
    await action();
  } catch (error) {
    if (error.status === 401 && token) return leave();
    problem.textContent = messageOf(error);
  } finally {
    document.body.ariaBusy = null;
    touchedMs = performance.now();
  }
}

export function refuse(message) {
  throw new Refusal(message, 403);
}

export const button = (spec, label, action) =>
  make(`button${spec}`, { type: "button", onclick: () => attempt(action) }, label);
export const row = (...buttons) => make(".row", {}, buttons);
export const lines = (title, note, tone = "") =>
  make(".grow", {}, make("bdi", {}, title), note && make(`small${tone}`, {}, note));
export const list = (rows, ifEmpty) =>
  rows.length ? make(".list", {}, rows) : make(".middle", {}, ifEmpty);

export function show(title, back, ...content) {
  document
    .querySelector("header")
    .replaceChildren(
      ...(back ? [button("", words.back, back)] : []),
      make("h1", { dir: "auto" }, title),
      button("", token ? "Log out" : words.leave, leave),
    );
  document.querySelector("main").replaceChildren(...content.flat().filter(Boolean));
  document.querySelector("input")?.focus();
}

export function tell(title, text, next, note) {
  const message = make(".middle", { role: "status" }, text, note && make("small", {}, note));
  show(title, null, message, row(button(".primary", words.ok, next)));
}

// The answer that does harm is never where the finger already is.
export function ask(title, question, back, label, action) {
  show(title, back, make(".middle", {}, question, button(".danger", label, action)));
}

export function watchForAbsence() {
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, () => {
      touchedMs = performance.now();
    });
  }
  addEventListener("contextmenu", (event) => event.preventDefault());
  const timer = setInterval(() => {
    const aloneMs = token || document.querySelector(".text") ? ALONE_MS.long : ALONE_MS.short;
    if (document.body.ariaBusy !== "true" && performance.now() - touchedMs > aloneMs) {
      clearInterval(timer);
      leave();
    } else call("POST /kiosk/touch/hold", {}).catch(() => {});
  }, 1000);
}
