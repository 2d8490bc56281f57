// Database servers at their default settings, durability included.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { freePort, start, withFolder } from './processes.js';

/** @typedef {<T>(work: (url: string, pid: number) => Promise<T>) => Promise<T>} WithDatabase */

const IS_ROOT = process.getuid?.() === 0;
const NOBODY = 65534;

/**
 * The servers refuse to run as root.
 * @param {string} folder
 */
function asOwnerOf(folder) {
  if (!IS_ROOT) {
    return { cwd: folder };
  }
  fs.chownSync(folder, NOBODY, NOBODY);
  return { cwd: folder, uid: NOBODY, gid: NOBODY };
}

/** @type {WithDatabase} */
export function withPostgres(work) {
  return withFolder(async (folder) => {
    const versions = fs.readdirSync('/usr/lib/postgresql').sort();
    const programs = path.join('/usr/lib/postgresql', versions[versions.length - 1], 'bin');
    const options = asOwnerOf(folder);
    const port = await freePort();

    const install = ['-D', 'data', '-U', 'bench', '-E', 'UTF8', '--no-locale', '-A', 'trust', '-N'];
    execFileSync(`${programs}/initdb`, install, options);
    const serve = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', ''];
    const server = await start([`${programs}/postgres`, ...serve], 'ready to accept', options);
    try {
      return await work(`postgres://bench@127.0.0.1:${port}/postgres`, server.pid);
    } finally {
      await server.stop('SIGQUIT');
    }
  });
}

/** @type {WithDatabase} */
export function withMariadb(work) {
  return withFolder(async (folder) => {
    const options = asOwnerOf(folder);
    const port = await freePort();
    const common = ['--no-defaults', `--datadir=${folder}/data`];

    execFileSync('mariadb-install-db', [...common, '--auth-root-authentication-method=normal'], {
      ...options,
      stdio: 'ignore',
    });
    const serve = [...common, '--bind-address=127.0.0.1', `--port=${port}`, '--socket=socket'];
    const server = await start(['/usr/sbin/mariadbd', ...serve], 'ready for connections', options);
    try {
      return await work(`mysql://root@127.0.0.1:${port}/test`, server.pid);
    } finally {
      await server.stop('SIGKILL');
    }
  });
}
