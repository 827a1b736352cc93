export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Asks for one picture after another, so that a slow screen simply gets fewer.
export async function showLive(image, url, isWanted = () => true) {
  while (image.isConnected) {
    try {
      const response = isWanted() && !document.hidden && (await fetch(url));
      if (response?.status !== 200) {
        await sleep(response ? 500 : 100);
        continue;
      }
      const old = image.src;
      image.src = URL.createObjectURL(await response.blob());
      await image.decode();
      URL.revokeObjectURL(old);
    } catch {
      await sleep(1000);
    }
  }
}
