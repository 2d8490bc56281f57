// pg-boss as a contestant.
import PgBoss from 'pg-boss';

import { withPostgres } from './databases.js';
import { CONNECTIONS, PAYLOAD, rateOf, sustain } from './measure.js';

const FILL_PART = 2000;

/**
 * @template T
 * @param {number} poolSize
 * @param {(boss: PgBoss) => Promise<T>} work
 */
function withBoss(poolSize, work) {
  return withPostgres(async (connectionString) => {
    const boss = await new PgBoss({ connectionString, max: poolSize }).start();
    boss.on('error', () => {}); // only of idle connections, as the server is stopped
    await boss.createQueue('bench');
    try {
      return await work(boss);
    } finally {
      await boss.stop({ graceful: false });
    }
  });
}

/**
 * @param {number} seconds
 * @param {number} poolSize
 */
export function bossEnqueueRate(seconds, poolSize) {
  return withBoss(poolSize, (boss) =>
    sustain(
      Array(CONNECTIONS).fill(() => boss.send('bench', PAYLOAD)),
      seconds,
    ),
  );
}

/**
 * Fetches and completes 64 at a time, with no pause in between. Its work() would poll, and be slower.
 * @param {number} count
 * @param {number} workerCount
 */
export function bossProcessingRate(count, workerCount) {
  return withBoss(workerCount, async (boss) => {
    for (let left = count; left > 0; left -= FILL_PART) {
      await boss.insert(Array(Math.min(left, FILL_PART)).fill({ name: 'bench', data: PAYLOAD }));
    }
    await boss.getDb().executeSql('ANALYZE', []); // as autovacuum would have, by and by

    let done = 0;
    async function work() {
      while (done < count) {
        const ids = (await boss.fetch('bench', { batchSize: 64 })).map(({ id }) => id);
        done += ids.length;
        if (ids.length > 0) {
          await boss.complete('bench', ids);
        }
      }
    }
    return rateOf(count, () => Promise.all(Array.from({ length: workerCount }, work)));
  });
}
