import { showLive, sleep } from "./live.js";
import { api, badge, button, check, field, form, guarded, lines, make, pagedList, query, refresh, sentence, submit, toast } from "./ui.js";

const photoOf = (person, number) => `/api/people/${person.person}/photos/${number}`;
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export async function people() {
  const search = make("input.grow", { type: "search", placeholder: "Search by name", ariaLabel: "Search" });
  const row = (person) =>
    make("a", { href: `#people/${person.person}` },
      person.samples ? make("img.face", { src: photoOf(person, 0), alt: "", loading: "lazy" }) : make(".face"),
      lines(person.name, [count(person.samples, "photo"), ...person.groups].join(" · ")),
      person.suspended && badge("Suspended", "bad"));
  const list = pagedList(async (offset = 0) => {
    const page = await api("GET", `/api/people?${query({ search: search.value, offset })}`);
    const end = offset + page.people.length;
    return { rows: page.people.map(row), next: end < page.total && end };
  }, "Nobody here yet.");
  search.oninput = guarded(list.reload);
  await list.reload();
  return [make(".row", {}, search, make("a.button.primary", { href: "#enrol" }, "Enrol someone")), ...list.elements];
}

export async function person(id) {
  const [who, { groups }] = await Promise.all([api("GET", `/api/people/${id}`), api("GET", "/api/groups")]);
  const save = async (values, element) => {
    const typed = {
      name: values.name,
      suspended: Boolean(values.suspended),
      groups: new FormData(element).getAll("group").sort(),
      valid_from: values.valid_from || null,
      valid_until: values.valid_until || null,
    };
    // Only what was edited here is sent, so that an old page undoes nothing.
    const edited = Object.keys(typed).filter((key) => JSON.stringify(typed[key]) !== JSON.stringify(who[key]));
    const pick = (from) => Object.fromEntries(edited.map((key) => [key, from[key]]));
    await api("PATCH", `/api/people/${id}`, { ...pick(typed), was: pick(who), pin: values.no_pin ? null : values.pin || undefined });
    toast("Saved.");
    refresh();
  };
  const erase = async () => {
    if (!confirm(`Erase ${who.name}, their photos and their name in the log? This cannot be undone.`)) return;
    await api("DELETE", `/api/people/${id}`);
    toast("Erased.");
    location.hash = "people";
  };
  const pin = { name: "pin", type: "password", inputMode: "numeric", autocomplete: "new-password" };
  const groupNames = [...new Set([...groups.map((group) => group.name), ...who.groups])];
  const photos = Array.from({ length: Math.min(who.samples, 12) }, (_, n) => make("img", { src: photoOf(who, n), alt: "" }));
  return [
    make("h1", { dir: "auto" }, who.name),
    make(".columns", {},
      form(".card", save,
        field("Name", { name: "name", value: who.name, required: true }),
        make(".fields", {},
          field("Valid from", { name: "valid_from", type: "date", value: who.valid_from ?? "" }),
          field("Valid until", { name: "valid_until", type: "date", value: who.valid_until ?? "" })),
        make("div", {}, make("small", {}, "Groups. Someone in none cannot enter."),
          groupNames.map((name) => check(name, { name: "group", value: name, checked: who.groups.includes(name) }))),
        field(who.has_pin ? "New PIN (one is set)" : "PIN (optional)", pin),
        who.has_pin && check("Remove the PIN", { name: "no_pin" }),
        check("Suspended", { name: "suspended", checked: who.suspended }),
        submit("Save")),
      make(".card", {}, make("h2", {}, count(who.samples, "photo")), make(".row.photos", {}, photos),
        make(".row", {},
          make("a.button", { href: `#enrol/${id}` }, "Add photos"),
          make("a.button", { href: `#log/${id}` }, "Their log"),
          button(".danger", "Erase", erase)))),
  ];
}

export async function enrol(id) {
  const known = id && (await api("GET", `/api/people/${id}`));
  const name = field("Name", { value: known?.name ?? "", readOnly: Boolean(known), required: true });
  const twin = check("Accept a face that seems to be someone else, as for a twin", {});
  const results = make(".card.list");
  const view = make("img.live", { alt: "" });
  const advice = make("p.quiet", {}, "Photos may be up to 40 MB each.");
  async function send(route, label, file) {
    const options = query({ ...(known ? { person: id } : { name: name.control.value }), force: twin.control.checked });
    try {
      if (file?.size > 40e6) throw new Error("it is larger than 40 MB");
      const done = await api("POST", `/api/${route}?${options}`, file);
      const outcome = badge(done.added ? "Enrolled" : "Already there", done.warnings.length ? "warn" : "good");
      results.prepend(make("a", { href: `#people/${done.person}` }, lines(label, ...done.warnings.map(sentence)), outcome));
    } catch (error) {
      results.prepend(make("div", {}, lines(label, sentence(error.message)), badge("Refused", "bad")));
    }
  }
  const upload = make("input", { type: "file", multiple: true, hidden: true, accept: "image/*,.heic" });
  upload.onchange = guarded(async () => {
    for (const file of [...upload.files]) await send("enroll", file.name, file);
    upload.value = "";
  });
  async function capture() {
    if (!name.control.reportValidity()) return;
    let isDone = false;
    send("capture", "Camera").then(() => (isDone = true));
    while (!isDone) {
      const { taken = 0, wanted = 5, advice: text } = await api("GET", "/api/capture");
      advice.textContent = `${taken} of ${wanted} views. ${sentence(text ?? "turn your head a little")}.`;
      await sleep(200);
    }
    advice.textContent = "";
  }
  setTimeout(showLive, 0, view, "/api/camera.jpg");
  return [
    make("h1", {}, known ? "Add photos" : "Enrol someone"),
    make(".columns", {},
      make(".card", {}, name, twin,
        make(".row", {}, button(".primary", "Use the camera", capture),
          button("", "Upload photos", () => name.control.reportValidity() && upload.click()), upload),
        advice, results),
      view),
  ];
}

export async function groups() {
  const { groups: all } = await api("GET", "/api/groups");
  const name = field("Group", { name: "name", required: true });
  const schedule = field("Schedule", { name: "schedule", required: true, placeholder: "Mon-Fri 08:00-18:00" });
  const row = (group) =>
    make("div", {}, lines(group.name, group.schedule, count(group.members, "member")),
      button("", "Edit", () => {
        name.control.value = group.name;
        schedule.control.value = group.schedule;
        schedule.control.focus();
      }),
      button(".danger", "Remove", () => api("DELETE", `/api/groups?${query({ name: group.name })}`).then(refresh)));
  return [
    form(".card", (values) => api("PUT", "/api/groups", values).then(refresh),
      make(".fields", {}, name, schedule),
      make(".row", {}, make("small.grow", {}, "Such as “Mon-Fri 08:00-18:00; Sat 22:00-02:00”, “always” or “never”."), submit("Save group"))),
    make(".card.list", {}, all.map(row)),
  ];
}
