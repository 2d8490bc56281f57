// A stack trace, with the shop's own code in front and the framework's frames folded away.
import { h } from './dom.js';
import { t } from './language.js';
import { card } from './widgets.js';

const LIBRARY =
  /[/\\](vendor|node_modules|site-packages)[/\\]|^(#\d+ )?(\/usr\/share\/|\[internal)/;

/** @param {string} trace One frame a line. */
function runsOf(trace) {
  /** @type {{isLibrary: boolean, lines: string[]}[]} */
  const runs = [];

  for (const [index, line] of trace.split('\n').entries()) {
    // The first line says where it was thrown, so it is always shown.
    const isLibrary = index > 0 && LIBRARY.test(line);

    if (runs.at(-1)?.isLibrary !== isLibrary) {
      runs.push({ isLibrary, lines: [] });
    }
    runs[runs.length - 1].lines.push(line);
  }
  return runs;
}

/** @param {string} trace */
export function traceCard(trace) {
  const parts = runsOf(trace).map(({ isLibrary, lines }) => {
    const frames = h('pre', {}, lines.join('\n'));
    const summary = h('summary', {}, t('Frames in libraries: {0}', lines.length));
    return isLibrary ? h('details', {}, summary, frames) : frames;
  });
  return card(t('Stack trace'), h('div', { class: 'trace' }, parts));
}
