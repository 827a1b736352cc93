// Requests to the API. Whatever fails becomes a Refusal, whose message is for the user.

export class Refusal extends Error {
  constructor(message, status = 0, reason = null) {
    super(message);
    Object.assign(this, { status, reason });
  }
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const sentence = (text) =>
  text[0].toUpperCase() + text.slice(1) + (/[.?)]$/.test(text) ? "" : ".");

export function messageOf(error) {
  if (error instanceof Refusal) return error.message;
  console.error(error);
  return "Something went wrong in this page. Reload it, and try again.";
}

// `request` is a method and a path. `content` is a file, or else is sent as JSON.
// Gives the JSON of the answer, or else the file that it is.
export async function api(request, content, { headers = {}, signal } = {}) {
  const [method, path] = request.split(" ");
  const isJson = content !== undefined && !(content instanceof Blob);
  const type = { "Content-Type": isJson ? "application/json" : "application/octet-stream" };
  const body = isJson ? JSON.stringify(content) : content;
  let response, answer;
  try {
    response = await fetch(path, { method, headers: { ...type, ...headers }, body, signal });
    const name = response.headers.get("Content-Disposition")?.match(/filename="?([^";]+)/)?.[1];
    const isFile = name || !response.headers.get("Content-Type")?.includes("json");
    answer = isFile ? new File([await response.blob()], name ?? "") : await response.json();
  } catch {
    throw new Refusal("edgeface does not answer. Check the connection, and try again.");
  }
  if (response.ok) return answer;
  if (response.status === 401 && path !== "/session") {
    throw new Refusal("You are logged out. Log in again in another tab, then try once more.", 401);
  }
  const message = answer.error ?? `edgeface could not do that (status ${response.status}).`;
  throw new Refusal(sentence(message), response.status, answer.reason);
}
