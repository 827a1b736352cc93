import { enrol, groups, people, person } from "./people.js";
import { camera, log, system } from "./system.js";
import { api, field, form, guarded, make, refresh, submit } from "./ui.js";

const PAGES = { people: (id) => (id ? person(id) : people()), enrol, groups, log, camera, system };

function login(needsSetup) {
  const autocomplete = needsSetup ? "new-password" : "current-password";
  return [
    form(".card.narrow", (values) => api("POST", "/session", values).then(refresh),
      make("h1", {}, needsSetup ? "Set up edgeface" : "Log in"),
      needsSetup && make("p.quiet", {}, "The set-up code is in the daemon's log. Or run “edgeface password” on the device."),
      needsSetup && field("Set-up code", { name: "code", required: true, autocomplete: "off" }),
      field(needsSetup ? "New password, of at least 10 characters" : "Password",
        { name: "password", type: "password", required: true, autocomplete }),
      submit(needsSetup ? "Set password" : "Log in")),
  ];
}

async function route() {
  const hash = location.hash;
  const [name, id] = hash.slice(1).split("/");
  const page = Object.hasOwn(PAGES, name) ? name : "people";
  const session = await api("GET", "/session");
  const content = session.logged_in ? await PAGES[page](id && encodeURIComponent(id)) : login(session.needs_setup);
  if (hash !== location.hash) return;
  document.querySelector("nav").hidden = !session.logged_in;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${page === "enrol" ? "people" : page}` ? "page" : null;
  }
  document.querySelector("main").replaceChildren(...content);
}

addEventListener("hashchange", guarded(route));
refresh();
