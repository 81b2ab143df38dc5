// Diagnosing costs little more than reading, however the entries are shared out.
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../support/files.mjs';

const NODES = 50;
const SMALL_FOLDER = path.join(ROOT, 'media', 'sample-cluster');
const DIAGNOSED = 'connection';

function tuple(src, dst, sport, dport) {
  return `src=${src} dst=${dst} sport=${sport} dport=${dport}`;
}

/** In a healthy cluster: state and timeout, by the number of a connection. */
function headOf(number) {
  if (number % 10 === 0) return `udp      17 ${119 - (number % 7)}`;
  if (number % 10 < 4) return `tcp      6 ${number % 120} TIME_WAIT`;
  return `tcp      6 ${86399 - (number % 600)} ESTABLISHED`;
}

/** A connection's entries on its client's node, which does the DNAT, and on its backend's. */
function connection(from, to, number) {
  const client = `10.244.${from}.${2 + (number % 200)}`;
  const port = 20000 + Math.floor(number / 200);
  const service = `10.96.${to}.${1 + (number % 23)}`;
  const backend = `10.244.${to}.${210 + (number % 23)}`;
  const isLost = from === 0 && to === 1 && number % 10 > 0;
  const head = isLost ? 'tcp      6 100 SYN_SENT' : headOf(number);
  const reply = tuple(backend, client, 8080, port);
  const rest = isLost ? `[UNREPLIED] ${reply} mark=0 use=1\n` : `${reply} [ASSURED] mark=0 use=1\n`;
  return {
    near: `${head} ${tuple(client, service, port, 80)} ${rest}`,
    far: isLost ? '' : `${head} ${tuple(client, backend, port, 8080)} ${rest}`,
  };
}

/** Every connection crosses two nodes. TCP from the first node to the second is lost. */
function writeCluster(folder, rows) {
  const tables = Array.from({ length: NODES }, () => []);
  for (let from = 0; from < NODES; from++) {
    for (let number = 0; number < rows / NODES / 2; number++) {
      const to = (from + 1 + (number % (NODES - 1))) % NODES;
      const { near, far } = connection(from, to, number);
      tables[from].push(near);
      tables[to].push(far);
    }
  }
  for (const [node, table] of tables.entries()) {
    const own = path.join(folder, `node-${node}`);
    fs.mkdirSync(own, { recursive: true });
    fs.writeFileSync(path.join(own, 'conntrack.txt'), table.join(''));
    fs.writeFileSync(path.join(own, 'hostname.txt'), `node-${node}\n`);
    fs.writeFileSync(path.join(own, 'date.txt'), 'Wed Mar  4 10:00:00 UTC 2026\n');
  }
  const everything = `${folder}.txt`;
  fs.writeFileSync(everything, '');
  for (const [node, table] of tables.entries()) {
    // On one node the two entries of a connection would be in two zones.
    const inZone = (line) => line.replace('use=', `zone=${node} use=`);
    fs.appendFileSync(everything, table.map(inZone).join(''));
  }
  return everything;
}

export default function ({ rows, at, plain, lens, comparing, measure, goal }) {
  const pair = plain();
  const cluster = at('cluster');
  const oneDump = writeCluster(cluster, rows);
  const times = measure({
    compare: comparing(pair),
    'diagnose, two snapshots': lens(DIAGNOSED, 'diagnose', ...pair.files),
    'diagnose, one dump': lens('are unanswered', 'diagnose', oneDump),
    'diagnose, 50 nodes': lens('lost between node-0 and node-1', 'diagnose', cluster),
    'diagnose, a small folder': lens('not syncing', 'diagnose', SMALL_FOLDER),
    "Node's start": { command: [process.execPath, '-e', ''] },
  });
  const seconds = (name) => times[name].seconds;
  goal(
    'two snapshots, times compare',
    seconds('diagnose, two snapshots') / seconds('compare'),
    2.5,
  );
  goal(
    '50 nodes, times one dump',
    seconds('diagnose, 50 nodes') / seconds('diagnose, one dump'),
    3,
  );
  goal(
    "a small folder, seconds over Node's start",
    seconds('diagnose, a small folder') - seconds("Node's start"),
    1,
  );
}
