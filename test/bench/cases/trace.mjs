// Tracing the connections that wait adds little to a diagnosis, and one trace is quick.
import fs from 'node:fs';
import path from 'node:path';
import { writeFiles } from '../../support/files.mjs';
import { NODES } from '../../support/small-network.mjs';

const SERVICES = 2000;
const FILTER_RULES = 10_000;
const WAITING_SHARE = 20;
const INTERFACES = 1000;

const times = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('');
const address = (second, number) => `10.${second}.${number >> 8}.${number & 255}`;

const builtIn = (...chains) => chains.map((chain) => `:${chain} ACCEPT [0:0]\n`).join('');

function natRules(services) {
  const chains = times(services, (at) => `:SVC-${at} - [0:0]\n`);
  const jumps = times(
    services,
    (at) => `-A SERVICES -d ${address(96, at)}/32 -p tcp --dport 80 -j SVC-${at}\n`,
  );
  const backends = times(
    services,
    (at) => `-A SVC-${at} -p tcp -j DNAT --to-destination ${address(128, at)}:8080\n`,
  );
  return `*nat\n${builtIn('PREROUTING', 'INPUT', 'OUTPUT', 'POSTROUTING')}:SERVICES - [0:0]\n${chains}-A PREROUTING -j SERVICES\n${jumps}${backends}COMMIT\n`;
}

/** No two in a row ask the same field, so none can be skipped. The last drops what goes to a twentieth of the backends. */
function filterRules() {
  const rule = (at) => (at % 2 ? `-s ${address(200, at)}/32` : `-p tcp --dport ${10_000 + at}`);
  const rules = times(FILTER_RULES, (at) => `-A FORWARD ${rule(at)} -j DROP\n`);
  const last = `-A FORWARD -m iprange --dst-range ${address(128, 0)}-${address(128, SERVICES / WAITING_SHARE - 1)} -j DROP\n`;
  return `*filter\n${builtIn('INPUT', 'FORWARD', 'OUTPUT')}${rules}${last}COMMIT\n`;
}

function entry(number, services, clients, waiting) {
  const service = number % services;
  const client = address(64, Math.floor(number / services) % clients);
  const port = 20_000 + (number % 40_000);
  const original = `src=${client} dst=${address(96, service)} sport=${port} dport=80`;
  const reply = `src=${address(128, service)} dst=${client} sport=8080 dport=${port}`;
  return service < waiting
    ? `tcp      6 100 SYN_SENT ${original} [UNREPLIED] ${reply} mark=0 use=1\n`
    : `tcp      6 ${431_999 - (number % 600)} ESTABLISHED ${original} ${reply} [ASSURED] mark=0 use=1\n`;
}

const NETWORK = {
  'ip-addr.txt': NODES['gw/ip-addr.txt'],
  'ip-route.txt': NODES['gw/ip-route.txt'],
};

export function writeBusyNode(folder, rows) {
  writeFiles(folder, {
    ...NETWORK,
    'iptables-save.txt': natRules(SERVICES) + filterRules(),
    'conntrack.txt': '',
  });
  const batch = 10_000;
  for (let first = 0; first < rows; first += batch) {
    const lines = times(batch, (at) => entry(first + at, SERVICES, 500, SERVICES / WAITING_SHARE));
    fs.appendFileSync(path.join(folder, 'conntrack.txt'), lines);
  }
  return folder;
}

/** Each interface has an `ip rule` and a table of its own. */
export function writePolicyRouter(folder, count) {
  writeFiles(folder, {
    'conntrack.txt': times(count * 10, (at) => entry(at * 201, 200, count, 0)),
    'iptables-save.txt': natRules(200),
    'ip-addr.txt':
      NETWORK['ip-addr.txt'] +
      times(count, (at) => `${at + 4}: v${at}    inet ${address(32, at)}/32 scope global v${at}\n`),
    'ip-rule.txt': `0:\tfrom all lookup local\n${times(count, (at) => `${at + 1}:\tfrom ${address(64, at)} lookup ${at + 300}\n`)}32766:\tfrom all lookup main\n`,
    'ip-route.txt':
      NETWORK['ip-route.txt'] + times(count, (at) => `default dev v${at} table ${at + 300}\n`),
  });
  return folder;
}

export default function ({ rows, at, lens, measure, goal }) {
  const busy = writeBusyNode(at('busy'), rows);
  const small = at('small');
  writeFiles(small, NODES);
  const taken = measure({
    'diagnose, with rules': lens('a rule in FORWARD drops', 'diagnose', busy),
    'diagnose, the dump alone': lens('unanswered', 'diagnose', path.join(busy, 'conntrack.txt')),
    'diagnose, 1,000 interfaces': lens(
      'Checks',
      'diagnose',
      writePolicyRouter(at('few'), INTERFACES),
    ),
    'diagnose, 4,000 interfaces': lens(
      'Checks',
      'diagnose',
      writePolicyRouter(at('many'), 4 * INTERFACES),
    ),
    'trace, a small folder': lens(
      'passes',
      'trace',
      small,
      '--flow',
      'tcp 203.0.113.7 > 198.51.100.1:8443',
    ),
    "Node's start": { command: [process.execPath, '-e', ''] },
  });
  const seconds = (name) => taken[name].cpuSeconds;
  goal(
    'with rules, times the dump alone',
    seconds('diagnose, with rules') / seconds('diagnose, the dump alone'),
    4,
  );
  goal('with rules, megabytes', taken['diagnose, with rules'].megabytes, 700);
  goal(
    'four times the interfaces, times as long',
    seconds('diagnose, 4,000 interfaces') / seconds('diagnose, 1,000 interfaces'),
    4,
  );
  goal(
    "a trace, CPU seconds over Node's start",
    seconds('trace, a small folder') - seconds("Node's start"),
    0.5,
  );
}
