// Strings become text nodes here, and nothing is ever parsed as HTML.
export function make(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = Object.assign(document.createElement(tag || "div"), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const field = (label, properties) => make("label", {}, label, make("input", properties));
export const check = (label, properties) =>
  make("label.check", {}, make("input", { type: "checkbox", ...properties }), label);
export const badge = (text, tone) => make(tone ? `span.badge.${tone}` : "span.badge", {}, text);
export const lines = (title, ...more) =>
  make(".grow", {}, make("bdi", {}, title), more.map((line) => line && (line.nodeType ? line : make("small", {}, line))));
export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replaceAll("_", " ");
export const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));
export const refresh = () => dispatchEvent(new Event("hashchange"));

let toastTimer;
export function toast(text, isBad = false) {
  const box = Object.assign(document.getElementById("toast"), { textContent: text, hidden: false });
  box.classList.toggle("bad", isBad);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), isBad ? 8000 : 2500);
}

export async function api(method, path, content) {
  const isJson = content && !(content instanceof Blob);
  const headers = { "Content-Type": isJson ? "application/json" : "application/octet-stream" };
  const response = await fetch(path, { method, headers, body: isJson ? JSON.stringify(content) : content });
  if (response.status === 401 && path !== "/session") refresh();
  const isFile = response.ok && !response.headers.get("Content-Type").includes("json");
  const answer = await (isFile ? response.blob() : response.json());
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Runs an action with its button disabled, and shows any refusal.
export const guarded = (action) => async (event) => {
  event?.preventDefault();
  const source = event?.submitter ?? (event?.target.tagName === "BUTTON" ? event.target : {});
  source.disabled = true;
  try {
    await action(event);
  } catch (error) {
    toast(error instanceof TypeError ? "edgeface does not answer." : error.message, true);
  } finally {
    source.disabled = false;
  }
};

export const button = (spec, label, action) =>
  make(`button${spec}`, { type: "button", onclick: guarded(action) }, label);
export const submit = (label) => make("button.primary", {}, label);
export const form = (spec, action, ...children) =>
  make(`form${spec}`, { onsubmit: guarded(({ target }) => action(Object.fromEntries(new FormData(target)), target)) }, ...children);

// A list that grows by pages. `load(cursor)` gives {rows, next}. The latest request wins.
export function pagedList(load, emptyText) {
  const list = make(".card.list");
  let cursor, latest;
  const more = button("", "Show more", () => fill(cursor));
  async function fill(from) {
    const request = (latest = load(from));
    const { rows, next } = await request;
    if (request !== latest) return;
    if (!from) list.replaceChildren(...(rows.length ? [] : [make("p.quiet", {}, emptyText)]));
    list.append(...rows);
    more.hidden = !(cursor = next);
  }
  return { elements: [list, more], reload: () => fill() };
}
