// A keyboard on the screen, and a question that is answered with it. A real one works too.

import { attempt, make, show, words } from "./screen.js";

const LAYOUTS = {
  abc: ["1234567890", "qwertyuiop", "asdfghjkl'", "zxcvbnm-"],
  "#+=": ["!@#$%^&*()", "_=+[]{}\\|/", ';:"`~<>?,.', "€£§¿¡°"],
  åéñ: ["áàâäãåæąçćč", "éèêëęěíìîïı", "łñńóòôöõøőœ", "ßśšşúùûüůű", "ýźžżðþđğřňť"],
};
const DIGITS = ["123", "456", "789"];
const capital = (key) => (key.toUpperCase().length === 1 ? key.toUpperCase() : key);

function keyboard(inputs, submit) {
  const board = make(".keyboard");
  let [input] = inputs;
  let layout = "abc";
  let isShifted = false;

  function edit(value) {
    input.value = value.slice(0, input.maxLength);
    input.focus();
    isShifted = input.name === "person" && /(^|[ -])$/.test(input.value);
    draw();
  }
  const key = (spec, label, onclick, more) =>
    make(`button${spec}`, { type: "button", onclick, ...more }, label);
  const typing = (text) =>
    [...text]
      .map((each) => (isShifted ? capital(each) : each))
      .map((each) => key("", each, () => edit(input.value + each)));
  const switching = (name) =>
    key(".wide", name, () => {
      layout = name;
      draw();
    });
  function shift() {
    isShifted = !isShifted;
    draw();
  }
  function enter() {
    const next = inputs[inputs.indexOf(input) + 1];
    next ? next.focus() : submit();
  }

  function draw() {
    const erase = key(".wide", words.erase, () => edit([...input.value].slice(0, -1).join("")));
    const ok = key(".wide.primary", words.ok, enter);
    const rows = (input.name === "pin" ? DIGITS : LAYOUTS[layout]).map(typing);
    if (input.name === "pin") rows.push([erase, ...typing("0"), ok]);
    else {
      rows[3].unshift(key(".wide", "⇧", shift, { ariaLabel: "Shift", ariaPressed: isShifted }));
      rows[3].push(erase);
      const others = Object.keys(LAYOUTS).filter((name) => name !== layout);
      const space = key(".space", words.space, () => edit(`${input.value} `));
      rows.push([...others.map(switching), space, ok]);
    }
    board.replaceChildren(...rows.map((keys) => make("", {}, keys)));
  }

  for (const each of inputs) {
    each.onfocus = () => {
      if (input === each) return;
      input = each;
      edit(each.value);
    };
    each.onkeydown = (event) => event.key === "Enter" && enter();
  }
  board.onmousedown = (event) => event.preventDefault(); // The box keeps the focus.
  edit(input.value);
  return board;
}

// Each field has a `label` and a `name`. One named "person" gets capitals, and "pin" only digits.
export function prompt(title, back, fields, action) {
  const plain = { inputMode: "none", autocomplete: "off", spellcheck: false, maxLength: 200 };
  const inputs = fields.map(({ label, ...own }) => make("input", { ...plain, ...own }));
  const labels = inputs.map((input, place) => make("label", {}, fields[place].label, input));
  const values = () => Object.fromEntries(inputs.map(({ name, value }) => [name, value]));
  const submit = () =>
    attempt(async () => {
      try {
        await action(values());
      } catch (error) {
        // A wrong secret cannot be read back, so it is typed afresh. A missing stick is no reason to.
        const secrets = error.status === 403 ? inputs.filter((i) => i.type === "password") : [];
        for (const secret of secrets) secret.value = "";
        secrets[0]?.focus();
        throw error;
      }
    });
  show(title, back, make(".fields", {}, labels), keyboard(inputs, submit));
  inputs.find(({ value }) => !value)?.focus();
}
