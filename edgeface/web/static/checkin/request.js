// Someone asks to be enrolled: the consent text, their name, their pictures.

import { takePictures } from "./camera.js";
import { prompt } from "./keyboard.js";
import { button, call, leave, make, row, show, tell, words } from "./screen.js";

export function askToEnrol({ consent, texts, flip }) {
  const title = texts.enrol_title;
  document.documentElement.lang = texts.language;
  Object.assign(words, {
    back: texts.enrol_back,
    leave: texts.enrol_close,
    space: texts.enrol_space,
    erase: texts.erase,
    ok: texts.enter,
  });

  const agree = () =>
    show(
      title,
      null,
      make(".text", { dir: "auto" }, consent),
      row(
        button("", texts.enrol_decline, leave),
        button(".primary", texts.enrol_agree, () => askName("")),
      ),
    );
  const askName = (value) =>
    prompt(title, agree, [{ label: texts.enrol_name, name: "person", value }], ({ person }) => {
      if (person.trim()) pictures(person);
    });
  const pictures = (name) =>
    takePictures(
      {
        title: name,
        back: () => askName(name),
        advice: texts.enrol_look,
        label: texts.enrol_take,
        flip,
      },
      async () => {
        await call("POST /kiosk/touch/request", { name, consent });
        tell(title, texts.enrol_sent, leave);
      },
    );
  agree();
}
