// Importing a membership list.

import { api } from "./api.js";
import { withPreview } from "./preview.js";
import { valuesOf } from "./values.js";

const form = document.getElementById("import");
const VERBS = { add: "Add", change: "Change", group: "Set the group" };
const FIELDS = { group_ids: "groups", pin_hash: "PIN" };
const shown = (value) => [value ?? []].flat().join(", ") || "none";

function prepare() {
  const [{ ignore, ...options }, [file]] = [valuesOf(form), form.elements.file.files];
  const ignored = ignore.split(",").map((column) => ["ignore", column.trim()]);
  const query = new URLSearchParams([...Object.entries(options), ...ignored]);
  return (isDryRun) => api(`POST /api/import?${query}&dry_run=${isDryRun}`, file);
}

function summary({ changes }) {
  const count = (action) => changes.filter((change) => change.action === action).length;
  return `${count("add")} new, ${count("change")} changed`;
}

function describe(answer) {
  const field = ([name, [old, now]]) =>
    `${FIELDS[name] ?? name.replaceAll("_", " ")}: ${shown(old)} → ${shown(now)}`;
  const isNews = ([name, [old]]) => name !== "created" && (name !== "name" || old);
  const row = ({ line, name, action, fields }) => [
    `${VERBS[action]} ${name}`,
    [`Line ${line}`, ...Object.entries(fields).filter(isNews).map(field)].join(" · "),
  ];
  const notes = answer.notes.map((note) => [note, ""]);
  return [
    `Nothing is changed yet. People: ${summary(answer)}`,
    [...notes, ...answer.changes.map(row)],
  ];
}

withPreview(form, prepare, describe, (answer) => {
  sessionStorage.toast = `Imported: ${summary(answer)}.`;
  location.assign("/admin/people");
});
