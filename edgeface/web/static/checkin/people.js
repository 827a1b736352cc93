// Members, by touch: enrolling, approving, PINs, suspending and erasing.

import { sentence } from "../admin/api.js";
import { takePictures } from "./camera.js";
import { prompt } from "./keyboard.js";
import { ask, button, call, lines, list, make, refuse, row, show, tell } from "./screen.js";

const MOST_LISTED = 100;
const stateOf = (person) =>
  person.pending ? "Waits for approval" : person.suspended ? "Suspended" : "";

export async function chooseSomeone(title, back, chosen, search = "") {
  const query = new URLSearchParams({ search, limit: MOST_LISTED });
  const { people, total } = await call(`GET /api/people?${query}`);
  const again = (text) => chooseSomeone(title, back, chosen, text);
  const here = () => again(search);
  const find = () =>
    prompt(title, here, [{ label: "Part of a name", name: "text" }], ({ text }) => again(text));
  const rows = people.map((person) =>
    button("", lines(person.name, stateOf(person), ".warn"), () => chosen(person, here)),
  );
  const label = total > people.length ? `Search all ${total}` : "Search";
  show(title, back, list(rows, "Nobody was found."), row(button("", label, find)));
}

export function requests(station, back) {
  const again = async () => requests(await call("GET /kiosk/touch/summary"), back);
  const rows = station.requests.map((person) =>
    button("", lines(person.name), () => showPerson(station, person.person, again)),
  );
  show("Requests", back, list(rows, "Nobody is waiting."));
}

export function enrol(station, back, value = "") {
  prompt("Enrol someone", back, [{ label: "Name", name: "person", value }], ({ person: name }) => {
    if (!name.trim()) refuse("Type their name first.");
    pictures(station, { name }, () => enrol(station, back, name), back);
  });
}

function pictures(station, whose, back, after) {
  const advice = "Only they should be in view, looking at the camera.";
  const screen = { title: whose.name, back, advice, label: "Take pictures", flip: station.flip };
  takePictures(screen, async (advise) => {
    let draft = await call("POST /api/captures", {});
    const path = `/api/captures/${draft.id}`;
    while (!draft.finished) {
      draft = await call(`POST ${path}`, {});
      advise(draft.advice ? sentence(draft.advice) : `${draft.taken} of ${draft.wanted}`);
    }
    if (!draft.taken) refuse("No good picture was taken. Try again.");
    async function retake() {
      await call(`DELETE ${path}`);
      pictures(station, whose, back, after);
    }
    async function save() {
      const { person, warnings } = await call(
        `POST ${path}/approve?${new URLSearchParams(whose)}`,
        {},
      );
      const next = () => showPerson(station, person, after);
      if (!warnings.length) return next();
      tell(whose.name, "The pictures are saved.", next, warnings.map(sentence).join(" "));
    }
    const question = make(".middle", {}, `Is this ${whose.name}?`);
    const answers = row(button("", "Take them again", retake), button(".primary", "Save", save));
    show(whose.name, retake, make(".beside", {}, await picture(`${path}/0`), question), answers);
  });
}

async function picture(path) {
  const image = make("img", {
    alt: "Their face",
    src: URL.createObjectURL(await call(`GET ${path}`)),
  });
  image.onload = () => URL.revokeObjectURL(image.src);
  return image;
}

export async function showPerson(station, id, back) {
  const path = `/api/people/${id}`;
  const person = await call(`GET ${path}`);
  const { name, pending, suspended, samples } = person;
  const image = samples && (await picture(`${path}/photos/0`));
  const again = () => showPerson(station, id, back);
  const sending = (request, content, next = again) =>
    async function send() {
      await call(request, content);
      await next();
    };
  const setPin = () =>
    prompt(name, again, [{ label: "New PIN", name: "pin", type: "password" }], ({ pin }) =>
      sending(`PATCH ${path}`, { pin })(),
    );
  const erase = (label, question) =>
    button(".danger", label, () =>
      ask(
        name,
        question,
        again,
        `Yes, ${label.toLowerCase()}`,
        sending(`DELETE ${path}`, undefined, back),
      ),
    );
  const needsPin = station.face_needs_pin && !person.has_pin && !person.cards.length;
  const facts = make(
    ".middle",
    { role: "status" },
    stateOf(person) || "Enrolled",
    make("small", {}, `Pictures: ${samples}. PIN: ${person.has_pin ? "set" : "none"}.`),
    needsPin && make("small.warn", {}, "Without SFace, they need a PIN to check in."),
  );
  const actions = pending
    ? [
        erase("Refuse", "Refuse the request, and erase their name and pictures?"),
        button(".primary", "Approve", sending(`PATCH ${path}`, { pending: false })),
      ]
    : [
        button("", "Add pictures", () => pictures(station, { name, person: id }, again, back)),
        button("", "Set PIN", setPin),
        button(
          "",
          suspended ? "Resume" : "Suspend",
          sending(`PATCH ${path}`, { suspended: !suspended }),
        ),
        erase("Erase", "Erase them for good, with their pictures and all their hours?"),
      ];
  show(name, back, make(".beside", {}, image, facts), row(...actions));
}
