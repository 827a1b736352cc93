// Pictures are taken only once whoever is in view has seen themselves, and said so.

import { sleep } from "../admin/api.js";
import { button, call, make, show } from "./screen.js";

async function follow(image) {
  while (image.isConnected) {
    const old = image.src;
    const frame = await call("GET /kiosk/frame.jpg").catch(() => null);
    if (frame?.size) image.src = URL.createObjectURL(frame);
    await (frame?.size ? image.decode().catch(() => {}) : sleep(500));
    if (image.src !== old) URL.revokeObjectURL(old);
  }
}

export function takePictures({ title, back, advice, label, flip }, action) {
  const image = make(flip ? "img.flip" : "img", { alt: "" });
  const line = make("p", { role: "status", dir: "auto" }, advice);
  const take = () => action((text) => line.replaceChildren(text));
  const side = make(".middle", {}, line, button(".primary", label, take));
  show(title, back, make(".beside", {}, image, side));
  follow(image);
}
