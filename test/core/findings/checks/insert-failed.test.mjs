import { expect, onTestFinished, test } from 'vitest';
import { diagnosed } from '../../../support/diagnose.mjs';
import { HAS_REAL_TABLE } from '../../../support/real-table.mjs';
import { attach, hosts } from '../../../support/stage.mjs';

function reading({ failed = 0, drop = failed, resolved = 7, found = 12, isOld = false }) {
  const clashes = isOld ? '' : ` clash_resolve=${resolved} chaintoolong=0`;
  const row = `found=${found} invalid=3 insert_failed=${failed} drop=${drop} early_drop=0${clashes}`;
  return `# conntrack -S\ncpu=0 \t${row}\ncpu=1 \t${row}\n`;
}

async function found(input) {
  return (await diagnosed(input)).findings.filter(({ code }) => code === 'insert-failed');
}

test('a kernel that resolves no clashes has dropped a packet for each, though it counts no drop', async () => {
  const { findings } = await diagnosed(
    'cpu=0 searched=9 found=8 new=70 invalid=0 insert=60 insert_failed=5 drop=0\n',
  );
  expect(findings).toMatchObject([
    { message: expect.stringContaining('dropped the first packet') },
  ]);
});

test('a rise is a warning, summed over the CPUs', async () => {
  expect(await found(reading({ failed: 400 }) + reading({ failed: 418 }))).toMatchObject([
    {
      severity: 'warning',
      message: expect.stringContaining('could not add 36 new entries'),
      evidence: [{ line: 2 }, { line: 5 }],
    },
  ]);
});

test('one reading is a note, and its check asks for a second', async () => {
  const { findings, checks } = await diagnosed(reading({ failed: 418 }));
  expect(findings).toMatchObject([{ code: 'insert-failed', severity: 'info' }]);
  expect(checks.find(({ code }) => code === 'insert-failed').needs).toContain('second reading');
});

test('look-alike: clashes that were resolved, and failures that have stopped', async () => {
  expect(await found(reading({ resolved: 5 }) + reading({ resolved: 900 }))).toEqual([]);
  expect(await found(reading({ failed: 418 }) + reading({ failed: 418 }))).toEqual([]);
});

test('look-alike: an old kernel counts resolved clashes too, but no drop with them', async () => {
  const old = (failed, drop) => reading({ failed, drop, isOld: true });
  expect(await found(old(5, 0) + old(90, 0))).toMatchObject([{ severity: 'info' }]);
  expect(await found(old(5, 0) + old(90, 85))).toMatchObject([{ severity: 'warning' }]);
});

test('readings in which another counter falls are of two boots or nodes, and show no rise', async () => {
  const paste = reading({ failed: 1, found: 900 }) + reading({ failed: 418, found: 12 });
  expect(await found(paste)).toMatchObject([{ severity: 'info' }]);
});

test.skipIf(!HAS_REAL_TABLE)('on a real kernel, UDP clients that share one SNAT port', async () => {
  const [client, gateway, server] = hosts(onTestFinished, 'cli', 'gw', 'srv');
  attach(client, '10.0.1.2/24', gateway.route(), '10.0.1.1/24');
  attach(server, '10.0.2.2/24', gateway, '10.0.2.1/24');
  gateway.run('iptables -t nat -A POSTROUTING -p udp -j SNAT --to-source 10.0.2.1:5000');
  await server.listen(53, { protocol: 'udp' });
  const counters = () => gateway.run('cat /proc/net/stat/nf_conntrack');
  const idle = counters();
  expect(await (await client.open(1, '10.0.2.2:53', { protocol: 'udp' })).ask()).toBe(1);
  const healthy = counters();
  expect(await (await client.open(4, '10.0.2.2:53', { protocol: 'udp' })).ask(200)).toBe(0);

  expect(await found(idle + healthy)).toEqual([]);
  expect(await found(healthy + counters())).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('4 new entries') },
  ]);
});
