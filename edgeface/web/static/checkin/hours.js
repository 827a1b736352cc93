// Timesheets by touch: reading them, correcting entries, and writing them to a stick.

import { chooseSomeone } from "./people.js";
import { button, call, lines, list, make, row, show, tell } from "./screen.js";
import { dayText, wheels } from "./wheels.js";

const DIRECTIONS = { in: "Check-in", out: "Check-out" };
const MOST_LISTED = 200;
const hoursText = (hours) => `${hours.toFixed(2)} h`;
const clockText = (time) => time?.slice(0, 5) ?? "—";
const isAmiss = (notes) => notes.includes("missing");
const withNotes = (title, notes) =>
  lines(
    title,
    notes.replaceAll(" ", ", ").replaceAll("check_", "check-").replaceAll("_", " "),
    isAmiss(notes) ? ".bad" : "",
  );

function dayAfter(day, days, months = 0) {
  const date = new Date(`${day.slice(0, 10)}T00:00Z`);
  date.setUTCMonth(date.getUTCMonth() + months, date.getUTCDate() + days);
  return date.toISOString().slice(0, 10);
}
const monthOf = (since) => ({ since, until: dayAfter(since, -1, 1) });
const queryOf = (period) => new URLSearchParams(period);

export async function onSite(back) {
  const { present } = await call("GET /api/present");
  const rows = present.map(({ name, since }) =>
    make("", {}, lines(name), `since ${since.slice(11, 16)}`),
  );
  show(`On site: ${present.length}`, back, list(rows, "Nobody is checked in."));
}

export async function timesheets(station, back, since = `${station.now.slice(0, 7)}-01`) {
  const month = monthOf(since);
  const { totals } = await call(`GET /api/timesheets?${queryOf(month)}`);
  const move = (months) => () => timesheets(station, back, dayAfter(since, 0, months));
  const open = (person, from) => days(station, person, month, from);
  const title = dayText(since, { month: "long", year: "numeric" });
  const rows = totals
    .toSorted((one, other) => isAmiss(other.notes) - isAmiss(one.notes))
    .slice(0, MOST_LISTED)
    .map((each) =>
      button("", [withNotes(each.name, each.notes), hoursText(each.hours)], () =>
        open(each, move(0)),
      ),
    );
  show(
    title,
    back,
    list(rows, "Nobody has hours in this month."),
    row(
      button("", "Earlier", move(-1)),
      button("", "Later", move(1)),
      button("", "Someone else", () => chooseSomeone(title, move(0), open)),
      button(".primary", "To a USB stick", () => toStick(title, month, move(0))),
    ),
  );
}

function toStick(title, month, back) {
  const writing = (kind) => async () => {
    const { file } = await call("POST /kiosk/touch/timesheet", { ...month, kind });
    tell(title, "It is written. You can take the stick out.", back, file);
  };
  show(
    title,
    back,
    make(".middle", {}, "Put a USB stick in, then choose the kind of file."),
    row(button("", "CSV", writing("csv")), button(".primary", "Spreadsheet", writing("xlsx"))),
  );
}

async function days(station, person, month, back) {
  const sheet = await call(`GET /api/timesheets/${person.person}?${queryOf(month)}`);
  const again = () => days(station, person, month, back);
  const rows = sheet.days.toReversed().map((day) => {
    const times = `${dayText(day.day)}  ${clockText(day.first_in)} to ${clockText(day.last_out)}`;
    return button("", [withNotes(times, day.notes), hoursText(day.hours)], () =>
      entries(person, day, again),
    );
  });
  const add = () => edit(person, { time: station.now, direction: "in" }, again);
  show(
    `${person.name}: ${hoursText(sheet.hours)}`,
    back,
    list(rows, "They have no hours in this month."),
    row(button("", "Add an entry", add)),
  );
}

async function entries(person, day, back) {
  const until = dayAfter(day.day, Number(day.notes.includes("overnight")));
  const period = queryOf({ since: day.day, until });
  const sheet = await call(`GET /api/timesheets/${person.person}?${period}`);
  const said = ({ direction, time }) =>
    `${DIRECTIONS[direction] ?? "Struck out"} ${dayText(time)} ${time.slice(11, 16)}`;
  const rows = sheet.entries.map((entry) => {
    const before = entry.earlier.length ? `At first: ${said(entry.earlier[0])}` : "";
    return button("", lines(said(entry), before), () => edit(person, entry, back));
  });
  const time = `${day.day}T${day.first_in ?? day.last_out}`;
  const direction = day.notes.includes("missing_check_in") ? "in" : "out";
  const add = () => edit(person, { time, direction }, back);
  show(person.name, back, list(rows, ""), row(button(".primary", "Add an entry", add)));
}

function edit(person, entry, back) {
  const path = `/api/timesheets/${person.person}/entries`;
  const own = `${path}/${encodeURIComponent(entry.entry)}`;
  const picker = wheels(entry.time);
  let direction = entry.direction ?? entry.earlier.at(-1).direction;
  const choices = Object.entries(DIRECTIONS).map(([value, label]) => {
    const choice = button("", label, () => {
      direction = value;
      for (const each of choices) each.ariaPressed = each === choice;
    });
    return Object.assign(choice, { ariaPressed: value === direction });
  });
  async function save() {
    const time = entry.entry && entry.time.startsWith(picker.text()) ? undefined : picker.text();
    const request = entry.entry ? `PATCH ${own}` : `POST ${path}`;
    await call(request, { direction, time, version: entry.version });
    await back();
  }
  async function strike() {
    await call(`DELETE ${own}?${queryOf({ version: entry.version })}`);
    await back();
  }
  const striking = entry.entry && entry.direction && button(".danger", "Strike out", strike);
  show(person.name, back, row(...choices), picker, row(striking, button(".primary", "Save", save)));
}
