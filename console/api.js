// The public API, and who is calling it. Paths are relative, so a proxy can serve all under a prefix.
import { withSources } from './payload.js';

/** @typedef {Record<string, any>} Row A record, as openapi.yaml describes it. */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

const TOKEN = 'bida.token';
const PATIENCE_MS = 30_000;

/** @type {Row} */
let status = {};

/** @type {Set<string>} What the caller may call, spelt as `may` takes it. */
let allowed = new Set();

export class Refusal extends Error {
  /**
   * @param {number} code Of HTTP; 0 if there was no reply.
   * @param {string} detail
   */
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

/**
 * A tag for templates: path`jobs/${id}` escapes the id.
 * @param {TemplateStringsArray} texts
 * @param {(string | number)[]} values
 */
export function path(texts, ...values) {
  return String.raw({ raw: texts }, ...values.map(encodeURIComponent));
}

/**
 * @param {string} base
 * @param {Query} query What is null or undefined is left out.
 */
export function withQuery(base, query) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === null || value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
  );
  return pairs.length === 0 ? base : `${base}?${pairs.join('&')}`;
}

/**
 * Gives the body of a successful reply.
 * @param {string} method
 * @param {string} route Under /v1/.
 * @param {Row | string | Blob} [body] A string is JSON already.
 * @param {Record<string, string>} [headers]
 */
async function send(method, route, body, headers = {}) {
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch(`v1/${route}`, {
    method,
    headers: token === null ? headers : { ...headers, Authorization: `Bearer ${token}` },
    body: typeof body === 'string' || body instanceof Blob ? body : JSON.stringify(body),
    signal: method === 'GET' ? AbortSignal.timeout(PATIENCE_MS) : null,
  });

  if (!response.ok) {
    throw new Refusal(response.status, (await response.json()).detail);
  }
  return response.blob();
}

/**
 * @param {unknown} error
 * @returns {never}
 */
function asRefusal(error) {
  throw error instanceof Refusal ? error : new Refusal(0, String(error));
}

/**
 * @param {Parameters<typeof send>} request
 * @returns {Promise<Row>}
 */
export function call(...request) {
  return send(...request)
    .then(async (body) => JSON.parse(withSources(await body.text())))
    .catch(asRefusal);
}

/**
 * Saves a reply as a file. A plain link could not carry the token.
 * @param {string} route
 * @param {string} fileName
 */
export async function download(route, fileName) {
  const anchor = document.createElement('a');

  anchor.href = URL.createObjectURL(await send('GET', route).catch(asRefusal));
  anchor.download = fileName;
  anchor.click();
  URL.revokeObjectURL(anchor.href);
}

/**
 * The headers for a change that must not undo someone else's.
 * @param {Row} [record] As the page shows it. Without an `etag`, it must not exist.
 * @returns {Record<string, string>}
 */
export function ifUnchanged(record) {
  return record?.etag ? { 'If-Match': record.etag } : { 'If-None-Match': '*' };
}

/**
 * @param {string} route
 * @param {Query} [query]
 */
export function get(route, query = {}) {
  return call('GET', withQuery(route, query));
}

/**
 * Null if there is no such record, or what was typed cannot be the name of one.
 * @param {string} route
 * @param {Query} [query]
 */
export async function find(route, query = {}) {
  try {
    return await get(route, query);
  } catch (error) {
    if (error instanceof Refusal && [400, 404].includes(error.code)) {
      return null;
    }
    throw error;
  }
}

async function loadAllowed() {
  /** @type {Row[]} */
  const routes = (await get('routes')).items.filter((/** @type {Row} */ route) => route.allowed);
  const spelt = (/** @type {Row} */ route) =>
    `${route.method} ${route.path.replace('/v1/', '').replace(/\{\w+\}/g, '*')}`;

  return new Set(routes.map(spelt));
}

export async function loadStatus() {
  const fresh = await get('status');

  if (status.caller === undefined) {
    allowed = await loadAllowed();
  } else if (JSON.stringify(fresh.caller) !== JSON.stringify(status.caller)) {
    location.reload(); // someone else has signed in, in another tab
  }
  status = fresh;
  return status;
}

/** @returns {Row} Who is using the console. */
export function caller() {
  return status.caller;
}

/**
 * Only to hide what would be refused: it is the server that enforces roles.
 * @param {string} request A method and a route under /v1/, with a star for each id.
 */
export function may(request) {
  return allowed.has(request);
}

/** A viewer gets no texts, no payloads and no whole phone numbers. */
export function seesAll() {
  return caller().role !== 'viewer';
}

/** @param {string | null} token It is kept for as long as the tab. */
export function setToken(token) {
  if (token === null) {
    sessionStorage.removeItem(TOKEN);
  } else {
    sessionStorage.setItem(TOKEN, token);
  }
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}
