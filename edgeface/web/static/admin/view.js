// Shows a station's picture. An old frame is never left standing as if it were live.

import { sleep } from "./api.js";

export async function watch(box, station, isWanted = () => true) {
  const [image, message] = box.children;
  while (isWanted()) {
    let isLive = false;
    try {
      const address = `/api/camera.jpg?station=${station}`;
      const response =
        !document.hidden && (await fetch(address, { signal: AbortSignal.timeout(4000) }));
      if (response.status === 200) {
        const old = image.src;
        image.src = URL.createObjectURL(await response.blob());
        await image.decode().finally(() => URL.revokeObjectURL(old));
        isLive = true;
      }
    } catch {
      // It is shown as missing, and asked for again.
    }
    message.textContent = "No picture from the camera";
    [image.hidden, message.hidden] = [!isLive, isLive];
    await sleep(isLive ? 60 : 1000);
  }
}
