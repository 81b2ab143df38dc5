// Writing the restore script; and, as root, running it: how fast, and what it saves.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { CLI } from '../../support/cli.mjs';
import { flushedUnderAll, flushStage, runScript } from '../../support/flush-stage.mjs';
import { HAS_REAL_TABLE, realTable } from '../../support/real-table.mjs';

const ENTRIES = 50_000;
const IN_THE_WAY = 5;
/** Longer than the pause between two retransmissions, this soon after a flush. */
const PATIENCE_MS = 20_000;

const scriptFor = (...files) =>
  execFileSync(process.execPath, [CLI, 'restore', ...files], { maxBuffer: 2 ** 28, stdio: 'pipe' });

async function staged(work) {
  const cleanUps = [];
  try {
    return await work((cleanUp) => cleanUps.unshift(cleanUp));
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}

function timeLoading({ at, measure, goal }, cleanUp) {
  const ports = Array.from({ length: ENTRIES }, (_, index) => 10_000 + index);
  const entry = (port) =>
    `tcp 6 431999 ESTABLISHED src=10.1.0.2 dst=10.9.0.1 sport=${port} dport=443 ` +
    `src=10.2.0.2 dst=10.2.0.1 sport=8443 dport=${port} [ASSURED] mark=1 use=1\n`;
  const stray = (port) =>
    `conntrack -I -p tcp -s 10.2.0.2 -d 10.2.0.1 --sport 8443 --dport ${port} --state ESTABLISHED -t 300`;
  fs.writeFileSync(at('before.txt'), ports.map(entry).join(''));
  fs.writeFileSync(at('restore.sh'), scriptFor(at('before.txt')));

  const table = realTable(cleanUp);
  table.run('iptables -t nat -A POSTROUTING -o none -j MASQUERADE');
  const job = {
    command: [...table.inside, 'sh', at('restore.sh')],
    expected: `${ENTRIES} put back`,
  };
  const times = [1, 2, 3].map(() => {
    table.run('conntrack -F', ...ports.slice(-IN_THE_WAY).map(stray));
    return measure({ 'the script': job }, 1)['the script'].seconds;
  });
  const version = /v[\d.]+/.exec(table.run('conntrack -V'))[0];
  goal(
    `${ENTRIES} entries put back by conntrack ${version}, seconds`,
    times.sort((a, b) => a - b)[1],
    5,
  );
}

async function countWorking({ at }, strays, isRestored, cleanUp) {
  const stage = await flushStage(cleanUp, strays);
  const { connections, before, after } = await flushedUnderAll(stage);
  const reset = await stage.reset();
  for (const { name, text } of [before, after]) fs.writeFileSync(at(name), text);
  if (isRestored) await runScript(stage.gateway, scriptFor(at(before.name), at(after.name)));
  const failing = await stage.failing(connections, PATIENCE_MS);
  const working = `${connections.length - failing.length} of ${connections.length} work`;
  const how = isRestored ? 'with the script' : 'with no script';
  console.log(`  a host ${strays} strays, ${how}: ${working}; ${reset.size} were reset before`);
}

export default async function (bench) {
  const { plain, dumps, lens, comparing, measure, goal } = bench;
  const flushed = dumps('flushed', { flushed: true });
  const times = measure({
    compare: comparing(plain()),
    restore: lens('puts back', 'restore', ...flushed.files),
    'restore, from before alone': lens('puts back', 'restore', flushed.files[0]),
  });
  goal('restore, times compare', times.restore.seconds / times.compare.seconds, 3);

  if (!HAS_REAL_TABLE) return console.log('  NOT MEASURED: running the script takes root');
  await staged((cleanUp) => timeLoading(bench, cleanUp));
  for (const strays of ['drops', 'resets']) {
    for (const isRestored of [false, true])
      await staged((cleanUp) => countWorking(bench, strays, isRestored, cleanUp));
  }
}
