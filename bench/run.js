// Measures bida beside its peers, and prints the medians and ratios as Markdown.
// Usage: node bench/run.js [--rounds N] [--seconds N] [--scale N] [--write] [SUITE...]
import os from 'node:os';
import { parseArgs } from 'node:util';

import { writeReport } from './lib/report.js';
import { batches, campaigns } from './suites/batches.js';
import { beanstalk } from './suites/beanstalk.js';
import { codes, cost } from './suites/codes.js';
import { collectors } from './suites/collectors.js';
import { consolePages } from './suites/console.js';
import { databases } from './suites/databases.js';
import { delays } from './suites/delays.js';
import { backup, enqueue } from './suites/enqueue.js';
import { footprint } from './suites/footprint.js';
import { laravel } from './suites/laravel.js';
import { fpm, light, slowDisk } from './suites/light.js';
import { lists } from './suites/lists.js';
import { locks } from './suites/locks.js';
import { messages } from './suites/messages.js';
import { nodes } from './suites/nodes.js';
import { before, groups, schedules, steps } from './suites/ordering.js';
import { outage } from './suites/outage.js';
import { overload } from './suites/overload.js';
import { packets } from './suites/packets.js';
import { processing } from './suites/processing.js';
import { push } from './suites/push.js';
import { soak } from './suites/soak.js';
import { passwords, sheets } from './suites/staff.js';
import { tracking } from './suites/tracking.js';

/** @type {Record<string, (plan: import('./lib/measure.js').Plan) => Promise<void>>} */
const SUITES = {
  enqueue,
  light,
  fpm,
  'slow-disk': slowDisk,
  backup,
  processing,
  push,
  beanstalk,
  laravel,
  messages,
  codes,
  cost,
  delays,
  batches,
  groups,
  steps,
  schedules,
  campaigns,
  sheets,
  passwords,
  tracking,
  collectors,
  packets,
  overload,
  console: consolePages,
  lists,
  footprint,
  databases,
  nodes,
  locks,
  outage,
  soak,
  before,
};
const ONLY_BY_NAME = ['outage', 'soak', 'before'];

const { values, positionals } = parseArgs({
  options: {
    rounds: { type: 'string', default: '5' },
    seconds: { type: 'string', default: '2' },
    scale: { type: 'string', default: '1' },
    write: { type: 'boolean' },
  },
  allowPositionals: true,
});
const plan = {
  rounds: Number(values.rounds),
  seconds: Number(values.seconds),
  scale: Number(values.scale),
};
const names =
  positionals.length > 0 ? positionals : Object.keys(SUITES).filter((name) => !ONLY_BY_NAME.includes(name));
const unknown = names.find((name) => !(name in SUITES));

if (unknown !== undefined) {
  console.error(`There is no suite "${unknown}". The suites: ${Object.keys(SUITES).join(', ')}`);
  process.exit(2);
}

const setting =
  `On ${os.cpus().length} cores (${os.cpus()[0].model.trim()}), with Node.js ${process.version}. ` +
  `Rates are medians of ${plan.rounds} rounds.`;

console.log(`${setting}\n`);
for (const name of names) {
  await SUITES[name](plan);
  if (values.write) {
    writeReport(setting);
  }
}
