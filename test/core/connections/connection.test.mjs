import { describe, expect, test } from 'vitest';
import { connectionAt } from '../../../src/core/connections/connection';
import { line } from '../../support/core.mjs';
import { diagnosed } from '../../support/diagnose.mjs';
import { BYSTANDERS, capture, many, WAITING } from '../../support/findings.mjs';
import { eventsAt } from '../../support/flows.mjs';

/** The connection of a row of the last dump. */
async function connectionIn(input, row = 0) {
  const { diagnosis } = await diagnosed(input);
  const snapshot = diagnosis.investigation.snapshots.findLast(({ dump }) => dump);
  return connectionAt(diagnosis.subject, { snapshot, row });
}
const progressIn = async (...where) => (await connectionIn(...where)).progress;

const SYN = line({ ...WAITING, timeout: 119 });
const UDP = { protocol: 'udp', timeout: 119 };
const counted = (text, requests, replies) =>
  text
    .replace(/dport=\d+/, `$& packets=${requests} bytes=1`)
    .replace(/(dport=\d+)( \[ASSURED\])? mark/, `$1 packets=${replies} bytes=1$2 mark`);
const exchange = (timeout) => line({ ...UDP, timeout }).replace(' [ASSURED]', '');
const waited = (awaits, seconds) => ({ kind: 'waiting', awaits, seconds });

test.each([
  ['a SYN in flight', SYN, waited('handshake', 0)],
  ['a SYN whose timeout has run down', line({ ...WAITING, timeout: 104 }), waited('handshake', 15)],
  ['a SYN-ACK', line({ state: 'SYN_RECV', timeout: 55 }), waited('completion', 4)],
  ['data in flight', line({ timeout: 299 }), waited('acknowledgement', 0)],
  ['data that is not acknowledged', line({ timeout: 288 }), waited('acknowledgement', 11)],
  ['a pickup', line({ timeout: 299, unreplied: true }), { kind: 'waiting', awaits: 'resumption' }],
  ['a connection in use', line(), { kind: 'answered', seconds: 0 }],
  ['an idle connection', line({ timeout: 431_939 }), { kind: 'idle', seconds: 60 }],
  ['one that has paused for 5 s', line({ timeout: 431_994 }), { kind: 'answered', seconds: 5 }],
  ['one that has paused for 6 s', line({ timeout: 431_993 }), { kind: 'idle', seconds: 6 }],
  ['a closed one', line({ state: 'TIME_WAIT', timeout: 100 }), { kind: 'closed', seconds: 19 }],
  [
    'an SCTP association that is being opened',
    line({ state: 'COOKIE_WAIT', timeout: 2, unreplied: true }).replace('tcp 6', 'sctp 132'),
    { kind: 'sending', seconds: 0 },
  ],
  ['UDP that goes on', line(UDP), { kind: 'sending', seconds: 0 }],
  ['UDP that has paused', line({ ...UDP, timeout: 99 }), { kind: 'idle', seconds: 20 }],
  ['an exchange of 2 s ago', exchange(27), { kind: 'answered' }],
  ['an exchange of 3 s ago', exchange(26), { kind: 'closed' }],
  ['UDP with a reply for each request', counted(line(UDP), 500, 500), { kind: 'answered' }],
  ['UDP that has lost replies', counted(line(UDP), 900, 500), { kind: 'sending' }],
])('%s', async (_, text, expected) => {
  expect(await progressIn(text + BYSTANDERS)).toMatchObject(expected);
});

test('of a line with only its tuples nothing is known', async () => {
  const tuples =
    'src=10.0.0.1 dst=10.0.0.2 sport=4 dport=5 src=10.0.0.2 dst=10.0.0.1 sport=5 dport=4\n';
  expect(await progressIn(tuples)).toEqual({ kind: 'unknown' });
});

describe('a timeout dates the last packet, and a longer wait is shown by', () => {
  const socket = (retries) =>
    `tcp SYN-SENT 0 1 10.0.128.4:46122 10.0.0.2:6443 timer:(on,900ms,${retries})\n`;
  const packet = (time, flags = 'S', flow = '10.0.128.4.46122 > 10.0.0.2.6443') =>
    `10:00:${time} IP ${flow}: Flags [${flags}], seq 7, win 64240, length 0\n`;
  const BACK = '10.0.0.2.6443 > 10.0.128.4.46122';

  test.each([
    ['its counter', counted(SYN, 6, 0), 1],
    ['but not one that Open vSwitch may have doubled', counted(SYN, 2, 0), 0],
    ['a second dump', { '1.txt': capture('n', SYN), '2.txt': capture('n', SYN, 30) }, 30],
    ['but not the same dump twice', { '1.txt': capture('n', SYN), '2.txt': capture('n', SYN) }, 0],
    ["a socket's retries", SYN + socket(3), 3],
    ['but not a first try', SYN + socket(0), 0],
    ['repeated packets', packet('01.000100') + packet('02.000000') + packet('04.010000') + SYN, 3],
    ['but not one packet on two links', packet('01.000100') + packet('01.000190') + SYN, 0],
  ])('%s', async (_, input, seconds) => {
    expect(await progressIn(input)).toMatchObject(waited('handshake', seconds));
  });

  test('packets show too that the SYN was answered, or that all goes round the node', async () => {
    const answered = packet('01.000100') + packet('01.000400', 'S.', BACK);
    expect(await progressIn(answered + SYN)).toMatchObject({ awaits: 'completion' });
    const goesOn = packet('01.000500', '.') + packet('01.000900', 'P.', BACK);
    expect((await progressIn(answered + goesOn + SYN)).kind).toBe('answered');
  });

  test('a closed window is no wait for an acknowledgement', async () => {
    const sending = (timer) =>
      `${line({ timeout: 288 })}${BYSTANDERS}tcp ESTAB 0 9000 10.0.128.4:46122 10.0.0.2:6443 timer:(${timer},9sec,0)\n`;
    expect((await progressIn(sending('on'))).kind).toBe('waiting');
    expect((await progressIn(sending('persist'))).kind).not.toBe('waiting');
  });
});

describe('where kernels differ', () => {
  const uname = (release) => `Linux n1 ${release} #1 SMP x86_64 GNU/Linux\n`;
  const offloaded = line({ client: '10.0.0.7:1' })
    .replace(/6 \d+ ESTABLISHED/, '6')
    .replace('ASSURED', 'OFFLOAD');

  test.each([
    ['an old one with a flowtable', uname('5.10.176') + offloaded, false],
    ['an unnamed one with a flowtable', offloaded, false],
    ['a new one with a flowtable', uname('6.1.0') + offloaded, true],
    ['an old one with none', uname('5.10.176'), true],
  ])('under %s, an open connection at 100 s waits: %s', async (_, more, waits) => {
    const { kind } = await progressIn(line({ timeout: 100 }) + BYSTANDERS + more);
    expect(kind === 'waiting').toBe(waits);
  });

  test.each([
    ['5.4.0', 'info'],
    ['6.1.0', 'warning'],
  ])(
    'under %s, assured DNS entries at 29 s make three lost queries: %s',
    async (release, severity) => {
      const query = { protocol: 'udp', dialled: '10.96.0.10:53', server: '10.0.3.3:53' };
      const dump =
        many(9, query) + many(3, { ...query, unreplied: true, timeout: 20 }, 50) + line(UDP);
      expect((await diagnosed(uname(release) + dump)).findings).toMatchObject([{ severity }]);
    },
  );
});

describe('events are a history, and the last is the state', () => {
  const opening =
    eventsAt(1, 'NEW', line({ ...WAITING, timeout: 120 })) +
    eventsAt(1, 'UPDATE', line({ state: 'SYN_RECV', timeout: 60 }));
  const open = opening + eventsAt(1, 'UPDATE', line({ timeout: 432_000 }));

  test('whichever of them is asked', async () => {
    const { history, progress } = await connectionIn(open, 0);
    expect(history.map(({ row }) => row)).toEqual([0, 1, 2]);
    expect(progress.kind).toBe('answered');
  });

  test('a handshake that others overtake has waited, and counts once', async () => {
    const other = eventsAt(2, 'UPDATE', line({ client: '10.0.0.7:1' }));
    expect((await diagnosed(opening)).findings).toEqual([]);
    const { findings, diagnosis } = await diagnosed(opening + other);
    expect(findings).toMatchObject([{ code: 'no-reply', count: 1, connectionCount: 1 }]);
    expect(diagnosis.findings[0].entries).toEqual([
      { snapshot: diagnosis.investigation.snapshots[0], rows: [1] },
    ]);
  });

  test('a row that a log repeats is one connection', async () => {
    const row = `conntrackd[7]: ${line({ timeout: 299, unreplied: true })}`;
    expect((await diagnosed(row + row + row)).findings).toMatchObject([{ connectionCount: 1 }]);
  });
});

test.each([
  ['the same connection', (rows) => rows.map((row) => `$ conntrack -L\n${row}`).join(''), {}],
  [
    'a new one at a later time',
    (rows) => rows.map((row, at) => capture('n', row, 60 * at)).join(''),
    { client: '10.0.128.4:50000' },
  ],
])('a failure is still told when %s later works', async (_, paste, fields) => {
  const { findings } = await diagnosed(paste([line(WAITING), line(fields)]));
  expect(findings).toMatchObject([
    { code: 'no-reply', severity: 'info', message: expect.stringContaining('It later worked.') },
  ]);
});
