// Talking to the server, with the token if it wants one.

const TOKEN = `streamlp token ${location.pathname}`;
const PATIENCE_SECONDS = 30;

/** `kind` is an HTTP status, or "silent", "unreachable" or "elsewhere". */
class Failure extends Error {
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

export const isSignedIn = () => sessionStorage.getItem(TOKEN) !== null;
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const dropToken = () => sessionStorage.removeItem(TOKEN);

/** A GET, or with a `body` a POST. Parameters that are null or undefined are left out. */
export async function ask(path, query = {}, { body, signal, seconds = PATIENCE_SECONDS } = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const timeout = AbortSignal.timeout(1000 * seconds);
  const options = {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: headers(),
    redirect: "manual",
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  };
  let response, text;
  try {
    response = await fetch(`${path}?${new URLSearchParams(given)}`, options);
    text = await response.text();
  } catch {
    if (timeout.aborted) throw new Failure("silent", "the server does not answer");
    throw new Failure("unreachable", "the server cannot be reached");
  }
  return answer(response, text);
}

function headers() {
  const authorization = isSignedIn() && {
    Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}`,
  };
  return { "Content-Type": "application/json", ...authorization };
}

function answer(response, text) {
  if (response.type === "opaqueredirect")
    throw new Failure("elsewhere", "another replica has this graph");
  if (response.headers.get("Content-Type") !== "application/json") {
    throw new Failure(
      "unreachable",
      `the server, or a proxy before it, gave status ${response.status}`,
    );
  }
  const body = JSON.parse(text, idsAsText);
  if (response.ok) return body;
  throw new Failure(response.status, body.detail[0].msg ?? body.detail);
}

// As a number, an id past 2⁵³ would become another id.
function idsAsText(key, value, context) {
  const isId = (key === "src" || key === "dst") && typeof value === "number";
  return isId ? (context?.source ?? String(value)) : value;
}
