import { showLive, sleep } from "./live.js";
import { api, badge, button, field, form, guarded, lines, make, pagedList, query, refresh, sentence, submit, toast } from "./ui.js";

const TONES = {
  identified: "good", unknown: "warn", left: "", granted: "good", denied: "bad", exit_button: "",
  door_opened: "", door_closed: "", door_held_open: "warn", door_forced: "bad", fault: "bad",
  recovered: "good", gap: "warn", test: "",
};

export async function log(id) {
  const known = id && (await api("GET", `/api/people/${id}`));
  const kinds = [new Option("All", ""), ...Object.keys(TONES).map((type) => new Option(sentence(type), type))];
  const events = make("a.button", {}, "Export log");
  const attendance = make("a.button", {}, "Export attendance");
  const filters = form(".card", () => list.reload(),
    make(".fields", {},
      field("Person", { name: "person", value: known?.name ?? "", placeholder: "Full name" }),
      make("label", {}, "Type", make("select", { name: "type" }, kinds)),
      field("From", { name: "since", type: "date" }),
      field("To", { name: "until", type: "date" })),
    make(".row", {}, events, attendance));
  const row = (event) =>
    make("div", {},
      lines(event.name ?? sentence(event.reason ?? event.type),
        new Date(event.time).toLocaleString() + (event.name && event.reason ? ` · ${sentence(event.reason)}` : ""),
        event.why && make("details", {}, make("summary", {}, "Why was this refused?"), make("small", {}, event.why))),
      badge(sentence(event.type), TONES[event.type]));
  const list = pagedList(async (before) => {
    const values = Object.fromEntries(new FormData(filters));
    events.href = `/api/events.csv?${query(values)}`;
    attendance.href = `/api/attendance.csv?${query({ since: values.since, until: values.until })}`;
    const page = await api("GET", `/api/events?${query({ ...values, before })}`);
    return { rows: page.events.map(row), next: page.before };
  }, "No events match.");
  filters.onchange = guarded(list.reload);
  await list.reload();
  return [filters, ...list.elements];
}

export async function camera() {
  const health = await api("GET", "/api/health");
  const view = make("img.live", { alt: "" });
  const hints = make(".card.list");
  async function update() {
    const found = Object.entries(await api("GET", "/api/camera"));
    const row = ([topic, advice]) =>
      make("div", {}, lines(sentence(topic), advice), advice ? badge("Check", "warn") : badge("Good", "good"));
    hints.replaceChildren(...found.map(row));
  }
  await update();
  setTimeout(async () => {
    showLive(view, "/api/camera.jpg");
    while (await sleep(500).then(() => hints.isConnected)) await update().catch(() => {});
  });
  const test = async () => {
    if (confirm("Unlock the door now?")) await api("POST", "/api/door/unlock").then(() => toast("Unlocked."));
  };
  const problem = health.faults.camera && make("p", {}, health.faults.camera);
  return [make(".columns", {}, view, make(".card", {}, problem, hints, health.door && button("", "Test the relay", test)))];
}

export async function system() {
  const health = await api("GET", "/api/health");
  const row = (title, text, mark) => make("div", {}, lines(title, text), mark);
  const faults = Object.entries(health.faults).map(([part, text]) => row(sentence(part), text, badge("Fault", "bad")));
  const trust = () => confirm(`Is it really ${health.clock}?`) && api("POST", "/api/clock/confirm").then(refresh);
  const backup = async (values) => {
    const href = URL.createObjectURL(await api("POST", "/api/backup", values));
    make("a", { href, download: `${health.device}-${health.clock.slice(0, 10)}.edgeface` }).click();
  };
  const secret = (name, more) => ({ name, type: "password", autocomplete: "new-password", ...more });
  return [
    make(".columns", {},
      make(".card.list", {},
        row(health.device, `edgeface ${health.version}`, !faults.length && badge("Healthy", "good")),
        faults,
        row("Recognition", `${health.people} enrolled · ${health.matchers.join(" and ")}`),
        row("Broker", health.broker ? (health.faults.broker ? "Not working" : "Connected") : "Not configured"),
        row("Clock", `${health.clock}, vouched for by ${health.clock_trusted_by ?? "nothing"}`,
          !health.clock_trusted_by && button("", "Confirm", trust)),
        row("Storage", `${health.free_mb.toLocaleString()} MB free`)),
      make(".card", {},
        form(".fields", backup, field("Backup passphrase (optional)", secret("passphrase")), submit("Download backup")),
        form(".fields", (values) => api("PUT", "/api/password", values).then(refresh),
          field("New password", secret("password", { required: true, minLength: 10 })), submit("Change password")),
        button("", "Log out", () => api("DELETE", "/session").then(refresh)))),
  ];
}
