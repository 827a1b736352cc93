// Restoring a backup.

import { api } from "./api.js";
import { withPreview } from "./preview.js";
import { valuesOf } from "./values.js";

const form = document.getElementById("restore");

function prepare() {
  const [{ passphrase, ...options }, [file]] = [valuesOf(form), form.elements.file.files];
  const headers = { "X-Passphrase": encodeURIComponent(passphrase) };
  return (dry_run) =>
    api(`POST /api/restore?${new URLSearchParams({ ...options, dry_run })}`, file, { headers });
}

function describe(plan) {
  const { with_erased, lift_restrictions } = valuesOf(form);
  const rows = [
    plan.door && [`It was made on another door, ${plan.door}.`, ""],
    plan.is_on_a_site && [
      "This door is part of a site, so newer edits stay and nobody is dropped.",
      "",
    ],
    plan.erased && [
      `Erased since: ${plan.erased}`,
      with_erased ? "They come back." : "They stay erased.",
    ],
    ...plan.restrictions.map((text) => [
      text,
      lift_restrictions ? "This is lifted." : "This stays.",
    ]),
    ...plan.dropped.map((name) => [`${name} is dropped`, "They were enrolled after the backup."]),
  ];
  return [`Nothing is changed yet. People in the backup: ${plan.people}`, rows.filter(Boolean)];
}

withPreview(form, prepare, describe, () => {
  sessionStorage.toast = "The backup is restored.";
  location.assign("/admin/people");
});
