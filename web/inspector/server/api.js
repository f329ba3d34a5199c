import { storedToken } from "./token.js";

/** @typedef {Record<string, string | number | null | undefined>} Parameters */

// Somewhat more than the server itself waits for the live world, and for a replay.
const LIVE_TIMEOUT_MS = 15_000;
const PAST_TIMEOUT_MS = 65_000;

/** The status of a request for a tick that the page no longer shows. It is not one of HTTP's. */
const ABANDONED = -1;
/** Lets the server give up the replay for this page's last tick, once it asks for another. */
const VIEWER = crypto.getRandomValues(new Uint32Array(2)).join("-");

/** For the requests about the tick that shows. */
let past = new AbortController();

class ApiError extends Error {
  /**
   * @param {number} status HTTP's, or 0 if there was no answer
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether this is about the server as a whole, and not about what was asked. */
  get isOutage() {
    return [0, 401, 403, 429, 502, 503, 504].includes(this.status);
  }

  get isAbandoned() {
    return this.status === ABANDONED;
  }
}

/**
 * Lets a fault of the page itself go on to the console.
 * @param {unknown} error
 */
export function asApiError(error) {
  if (error instanceof ApiError) return error;
  throw error;
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @param {number} timeout
 * @returns {Promise<any>}
 */
async function request(path, options, timeout) {
  const token = storedToken();
  const response = await fetch(`api/${path}`, {
    ...options,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    cache: "no-store",
    signal: AbortSignal.any([AbortSignal.timeout(timeout), ...(options.signal ? [options.signal] : [])]),
  }).catch(() => {
    throw new ApiError(0, `Nothing answers at ${location.host}.`);
  });
  const body = await response.json().catch(() => null);
  if (!response.ok)
    throw new ApiError(response.status, body?.error ?? `The server answered ${response.status}.`);
  if (body === null) throw new ApiError(0, "What answers is not an inspector.");
  return body;
}

/**
 * @param {string} path
 * @param {Parameters} parameters Those that are empty are left out.
 */
export function get(path, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if ((value ?? "") !== "") query.set(name, String(value));
  }
  if (!query.has("at")) return request(`${path}?${query}`, {}, LIVE_TIMEOUT_MS);
  const own = past;
  return request(`${path}?${query}&viewer=${VIEWER}`, { signal: own.signal }, PAST_TIMEOUT_MS).catch(
    (error) => {
      throw own === past ? error : new ApiError(ABANDONED, "");
    },
  );
}

/**
 * Like `get`, but gives null for what does not exist.
 * @param {string} path
 * @param {Parameters} [parameters]
 */
export function getIfThere(path, parameters) {
  return get(path, parameters).catch((error) => {
    if (asApiError(error).status === 404) return null;
    throw error;
  });
}

/**
 * Ends the requests about the saved world that are under way, since a replay can take a minute.
 * @param {number} grace Milliseconds in which they may still finish.
 */
export function abandonPast(grace) {
  const old = past;
  past = new AbortController();
  setTimeout(() => old.abort(), grace);
}

/**
 * @param {string} path
 * @param {string} [json] Text, so that a caller can keep all digits of a long number.
 */
export function post(path, json) {
  return request(path, { method: "POST", body: json }, LIVE_TIMEOUT_MS);
}

/** @param {number | string} value A number as the API writes it. */
export function toNumber(value) {
  return typeof value === "number" ? value : Number(value.replace("inf", "Infinity"));
}
