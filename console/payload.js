// A payload is the user's own bytes. Parsing it would turn 19.90 into 19.9, and reorder its keys.

const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]/g;
const NAMES = ['"payload"', '"data"'];

/** Where a record's own members are: in the reply itself, or in one of its `items`. */
const RECORD_DEPTHS = [1, 3];
const NOWHERE = -1;

/**
 * Gives each record's `payload` or `data` a twin, `source`, which is its JSON as a text.
 * @param {string} json A reply.
 */
export function withSources(json) {
  const parts = [];
  let copied = 0;
  let depth = 0;
  let previous = '';
  let valueStart = 0;
  let valueDepth = NOWHERE;

  for (const { 0: token, index = 0 } of json.matchAll(TOKENS)) {
    if (valueDepth === depth && (token === ',' || token === '}')) {
      const source = json.slice(valueStart, index).trim();
      parts.push(json.slice(copied, index), `,"source":${JSON.stringify(source)}`);
      copied = index;
      valueDepth = NOWHERE;
    }
    if (
      valueDepth === NOWHERE &&
      token === ':' &&
      NAMES.includes(previous) &&
      RECORD_DEPTHS.includes(depth)
    ) {
      valueStart = index + 1;
      valueDepth = depth;
    }
    depth += Number(token === '{' || token === '[') - Number(token === '}' || token === ']');
    previous = token;
  }
  return parts.join('') + json.slice(copied);
}

/**
 * A request's body, with a payload that is JSON already.
 * @param {Record<string, unknown>} fields At least one.
 * @param {string} source
 */
export function withPayload(fields, source) {
  return `{"payload":${source},${JSON.stringify(fields).slice(1)}`;
}
