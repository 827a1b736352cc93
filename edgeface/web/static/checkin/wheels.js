// A date and a time, set by touch. They are the site's, so no zone of the browser's comes into it.

import { make } from "./screen.js";

export const dayText = (text, options = { weekday: "short", day: "numeric", month: "short" }) =>
  new Date(`${text.slice(0, 10)}T00:00Z`).toLocaleDateString("en-GB", {
    ...options,
    timeZone: "UTC",
  });

const two = (number) => String(number).padStart(2, "0");

// `start` begins like 2027-01-31T17:30. The element's `text()` gives the same form.
export function wheels(start) {
  const [year, month, day, hour, minute] = start.match(/\d+/g).map(Number);
  const now = { year, month, day, hour, minute };
  const daysInMonth = () => new Date(Date.UTC(now.year, now.month, 0)).getUTCDate();
  const text = () =>
    `${now.year}-${two(now.month)}-${two(now.day)}T${two(now.hour)}:${two(now.minute)}`;
  const parts = {
    year: { range: () => [2027, 2099], shown: () => now.year },
    month: { range: () => [1, 12], shown: () => dayText(text(), { month: "short" }) },
    day: {
      range: () => [1, daysInMonth()],
      shown: () => `${dayText(text(), { weekday: "short" })} ${now.day}`,
    },
    hour: { range: () => [0, 23], shown: () => two(now.hour) },
    minute: { range: () => [0, 59], shown: () => two(now.minute), steps: [10, 1] },
  };
  const outputs = {};

  function turn(name, step) {
    const [least, most] = parts[name].range();
    const count = most - least + 1;
    now[name] = least + ((Math.max(now[name] - least, 0) + step + count) % count);
    now.day = Math.min(now.day, daysInMonth());
    for (const each in outputs) outputs[each].value = parts[each].shown();
  }

  const columns = Object.entries(parts).map(([name, { steps = [1] }]) => {
    const keys = (sign, symbol) =>
      steps.map((step) => {
        const properties = {
          ariaLabel: `${name} ${sign > 0 ? "+" : ""}${sign * step}`,
          onclick: () => turn(name, sign * step),
        };
        return make("button", properties, `${symbol}${step === 1 ? "" : step}`);
      });
    outputs[name] = make("output");
    return make("", {}, keys(1, "+"), outputs[name], keys(-1, "−"));
  });
  turn("year", 0);
  return Object.assign(make(".wheels", {}, columns), { text });
}
