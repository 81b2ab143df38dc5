import { expect, test } from 'vitest';
import { readMixed, withoutPlaces } from '../../support/context.mjs';
import { fixture } from '../../support/files.mjs';

const endText = ({ address = '*', port = '*' }) => `${address} ${port}`;
const summary = (text) =>
  readMixed(text)
    .sockets.list.map(
      ({ protocol, state, local, peer }) =>
        `${protocol} ${state} ${endText(local)} ${endText(peer)}`,
    )
    .sort();

test.each(['ss_-tuanpo', 'ss_-peaonmi', 'netstat_-tuanpo', 'netstat_-W_-neopa'])(
  '%s gives the same sockets',
  (name) => {
    const text = fixture(`context/${name}.txt`);
    expect(summary(text)).toEqual([
      '17 UNCONNECTED 127.0.0.53 53 * *',
      '6 CLOSE_WAIT 127.0.0.1 40001 127.0.0.1 80',
      '6 ESTABLISHED fd00::1 40002 fd00::1 80',
      '6 ESTABLISHED fd00::1 80 fd00::1 40002',
      '6 FIN_WAIT2 127.0.0.1 80 127.0.0.1 40001',
      '6 LISTEN * 80 * *',
    ]);
    const { sockets, problems, kinds } = readMixed(text);
    const closing = sockets.list.find(({ state }) => state === 'CLOSE_WAIT');
    expect(closing).toMatchObject({
      timer: 'keepalive',
      process: { name: 'python3' },
    });
    expect([problems, kinds]).toEqual([[], ['sockets']]);
  },
);

test('a row and its details give the same, wherever a terminal wrapped them', () => {
  const row = (port) =>
    `tcp   ESTAB 0      5000        10.1.0.2:${port}     10.1.0.3:8080   users:(("node",pid=32705,fd=19)) timer:(on,4.120ms,5)\n` +
    '\t ts sack cubic wscale:10,10 rto:6528 backoff:5 rtt:0.093/0.053 mss:1448 pmtu:1500 rcvmss:536 advmss:1448 cwnd:1 lastsnd:2408 lastrcv:8976 lastack:8968 unacked:4\n';
  const text = row(51854) + row(51855);
  const read = (some) => withoutPlaces(readMixed(some).sockets.list);
  expect(read(text)[1]).toMatchObject({ peer: { port: 8080 }, mss: 1448, lastAckMs: 8968 });
  for (let width = 60; width < 160; width++)
    expect(read(text.replace(new RegExp(`.{${width}}(?=.)`, 'g'), '$&\n')), `at ${width}`).toEqual(
      read(text),
    );
});

const HEADER = 'Recv-Q Send-Q Local Address:Port Peer Address:Port\n';

test('the command gives what ss leaves out', () => {
  const row = '0 0 10.0.0.5:4000 10.0.0.9:53\n';
  expect(summary(`$ ss -un\n${HEADER}${row}`)).toEqual(['17 undefined 10.0.0.5 4000 10.0.0.9 53']);
  expect(summary(`$ ss -tn state close-wait\n${HEADER}${row}`)).toEqual([
    '6 CLOSE_WAIT 10.0.0.5 4000 10.0.0.9 53',
  ]);
});

test('a router with no sockets is known to have none', () => {
  expect(readMixed(`Netid State ${HEADER}`).sockets.list).toEqual([]);
});

test.each([
  ['tcp ESTAB 0 0 10.0.0.5:ssh 10.0.0.9:51000\n', 'with -n'],
  ['tcp6 0 0 2001:db8:aaaa:bbb:51000 2001:db8::9:443 ESTABLISHED\n', 'with -W'],
])('%j is left out, with the option that would mend it', (row, advice) => {
  expect(readMixed(row)).toMatchObject({
    sockets: { list: [] },
    problems: [expect.stringContaining(advice)],
  });
});
