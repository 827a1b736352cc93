// Reads a form as JSON. A box gives text; a number box a number; a checkbox true or false.
//   data-list      checkboxes of one name give the list of their values
//   data-optional  left out while it is empty
//   data-nullable  null while it is empty
//   data-time-of   a time, which is joined to the date of that name
//   data-json      its value is JSON
//   data-seen      the field that stands for it in `was`, if that has another name

const firstValues = new WeakMap();

export function valuesOf(form) {
  const values = {};
  for (const control of form.elements) {
    const { name, value, dataset, type, checked } = control;
    if (!name || type === "file" || control.tagName === "BUTTON") continue;
    if ("list" in dataset) values[name] = [...(values[name] ?? []), ...(checked ? [value] : [])];
    else if (type === "checkbox") values[name] = checked;
    else if (type === "radio" && !checked) continue;
    else if (value === "" && "optional" in dataset) continue;
    else if (value === "" && "nullable" in dataset) values[name] = null;
    else if ("json" in dataset) values[name] = JSON.parse(value);
    else values[name] = type === "number" ? Number(value) : value;
  }
  for (const { value, dataset } of form.querySelectorAll("[data-time-of]")) {
    if (value) values[dataset.timeOf] = `${values[dataset.timeOf] ?? ""}T${value}`;
  }
  return values;
}

export const markSaved = (form) => firstValues.set(form, valuesOf(form));

export function changesOf(form) {
  const first = firstValues.get(form) ?? {};
  const differs = ([name, value]) => JSON.stringify(value) !== JSON.stringify(first[name]);
  return Object.fromEntries(Object.entries(valuesOf(form)).filter(differs));
}

export const formsIn = (root) => [...root.querySelectorAll("form[data-api]:not([data-unguarded])")];
export const hasEdits = (root) => formsIn(root).some((form) => Object.keys(changesOf(form)).length);

// A form that edits something sends only what was changed in it, with what those fields were.
// So an old page neither undoes a newer edit, nor overwrites one unseen.
export function bodyOf(form) {
  if (!form.dataset.was) return valuesOf(form);
  const seen = JSON.parse(form.dataset.was);
  const changes = changesOf(form);
  const keys = [...form.elements]
    .filter((c) => c.name in changes)
    .map((c) => c.dataset.seen ?? c.name);
  const was = Object.fromEntries(keys.filter((key) => key in seen).map((key) => [key, seen[key]]));
  return { ...changes, was };
}
