import { expect, test } from 'vitest';
import { line } from '../../support/core.mjs';
import { diagnosed } from '../../support/diagnose.mjs';
import { BACKEND, capture, TRANSLATED } from '../../support/findings.mjs';

/** The path through the first entry of the first dump, as "NODE:LINE". */
async function pathIn(input) {
  const { subject, investigation } = (await diagnosed(input)).diagnosis;
  const hops = subject.paths.of({ snapshot: investigation.snapshots[0], row: 0 });
  return hops.map(({ snapshot, row }) => `${snapshot.node}:${snapshot.dump.table.line[row]}`);
}

test('a connection is followed through its zones in the order of its translations', async () => {
  const dump =
    line({ dialled: BACKEND, seenAs: '192.0.2.1:46122', zone: 3 }) +
    line({ client: '10.7.7.7:7' }) +
    line({ ...TRANSLATED, zone: 2 }) +
    line({ zone: 9 });
  expect(await pathIn(capture('n', dump))).toEqual(['n:5', 'n:4', 'n:2']);
});

test('and through nodes, whatever their order', async () => {
  const hidden = '192.0.2.1:3000';
  const path = await pathIn({
    '1.txt': capture('back', line({ client: hidden, dialled: BACKEND, server: '10.9.0.2:80' })),
    '2.txt': capture('front', line({ ...TRANSLATED, seenAs: hidden })),
  });
  expect(path).toEqual(['front:2', 'back:2']);
});

test('with no NAT, the addresses say which node is nearer to the client', async () => {
  const path = await pathIn({
    'a/conntrack.txt': capture('a', line()),
    'a/ip-addr.txt': 'lo UNKNOWN 127.0.0.1/8\neth0 UP 10.0.0.2/24\n',
    'b/conntrack.txt': capture('b', line()),
  });
  expect(path).toEqual(['b:2', 'a:2']);
});

test('each node has its own loopback', async () => {
  const local = line({ client: '127.0.0.1:4000', dialled: '127.0.0.1:80' });
  expect(await pathIn({ '1.txt': capture('a', local), '2.txt': capture('b', local) })).toEqual([
    'a:2',
  ]);
});

test('the loser of a port clash is not the next hop of the holder', async () => {
  const dump =
    line(TRANSLATED) +
    line({ dialled: BACKEND, seenAs: '10.0.128.4:1025' }) +
    line({ dialled: BACKEND, zone: 4 });
  expect(await pathIn(capture('n', dump))).toEqual(['n:2', 'n:4']);
});
