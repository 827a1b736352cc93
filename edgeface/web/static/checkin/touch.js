// The kiosk's own administration, and requests to enrol. All of it works by touch alone.

import { askToEnrol } from "./request.js";
import { onSite, timesheets } from "./hours.js";
import { prompt } from "./keyboard.js";
import { chooseSomeone, enrol, requests, showPerson } from "./people.js";
import {
  button,
  call,
  keepToken,
  leave,
  make,
  refuse,
  row,
  show,
  tell,
  watchForAbsence,
} from "./screen.js";
import { wheels } from "./wheels.js";

const secret = (label, name) => ({ label, name, type: "password" });

function logIn({ needs_setup: isNew }) {
  const fields = isNew
    ? [
        { label: "Set-up code, from the log", name: "code" },
        secret("New password", "password"),
        secret("Again", "again"),
      ]
    : [{ label: "Name", name: "name", value: "admin" }, secret("Password", "password")];
  prompt(isNew ? "Set up" : "Log in", null, fields, async ({ again, ...given }) => {
    if (isNew && again !== given.password) refuse("The two passwords differ.");
    keepToken((await call("POST /kiosk/touch/session", given)).token);
    await menu();
  });
}

async function menu() {
  const station = await call("GET /kiosk/touch/summary");
  const tile = (label, note, action, tone = "") =>
    button("", [label, make(`small${tone}`, {}, note)], action);
  const people = () =>
    chooseSomeone("People", menu, ({ person }, back) => showPerson(station, person, back));
  const waiting = station.requests.length;
  const clock = station.clock_trusted_by ? station.clock : `Not trusted: ${station.clock}`;
  const tiles = [
    tile("On site", "Who is here now", () => onSite(menu)),
    tile("Timesheets", "Correct, or write to a stick", () => timesheets(station, menu)),
    tile("People", "PINs, suspending, erasing", people),
    tile("Enrol someone", "From the camera", () => enrol(station, menu)),
    tile("Requests", `${waiting} waiting`, () => requests(station, menu), waiting ? ".warn" : ""),
    station.may_do_everything && [
      tile("Set the clock", clock, setClock, station.clock_trusted_by ? "" : ".warn"),
      tile("Backup", "Encrypted, to a USB stick", backUp),
    ],
  ];
  const faults = station.faults.map((fault) => make("small.bad", {}, fault));
  show("Administration", null, faults, make(".tiles", {}, tiles.flat()));
}

async function setClock() {
  const { now, zone } = await call("GET /kiosk/touch/summary");
  const picker = wheels(now);
  async function set() {
    const { clock, moved } = await call("POST /kiosk/touch/clock", { time: picker.text() });
    const note = moved && `Entries that were moved with it: ${moved}.`;
    tell("Set the clock", `The clock says ${clock}.`, menu, note);
  }
  show(`Set the clock (${zone})`, menu, picker, row(button(".primary", "Set", set)));
}

function backUp() {
  const fields = [
    secret("Passphrase: nothing restores without it", "passphrase"),
    secret("Again", "again"),
  ];
  prompt("Backup to a USB stick", menu, fields, async ({ passphrase, again }) => {
    if (passphrase !== again) refuse("The two passphrases differ.");
    const { file } = await call("POST /kiosk/touch/backup", { passphrase });
    tell("Backup", "It is written. You can take the stick out.", menu, file);
  });
}

watchForAbsence();
const start = await call("POST /kiosk/touch/hold", {}).catch(leave);
if (start && !location.pathname.endsWith("/enrol")) logIn(start);
else if (start) start.consent ? askToEnrol(start) : leave();
