import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { investigate } from '../../src/api';
import { CLI, cli } from '../support/cli.mjs';
import { lines } from '../support/core.mjs';
import { HAS_REAL_TABLE } from '../support/real-table.mjs';
import {
  ENOBUFS,
  EVENTS,
  launch,
  recordedNode,
  recordingIn,
  until,
} from '../support/recording.mjs';
import { attach, hosts } from '../support/stage.mjs';
import { CONNTRACK, isRunning } from '../support/stand-ins.mjs';

const recordCommand = (folder, ...rest) => [process.execPath, CLI, 'record', folder, ...rest];

async function recorder(node, launcher = []) {
  const command = node.command(['sudo', '${script}']);
  const words = recordCommand(node.folder, '--interval', '0.3', '--', ...command);
  const running = launch([...launcher, ...words]);
  await until(() => running.printed.stderr.includes('Ctrl+C'));
  return running;
}

test.each(['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'])(
  '%s ends a recording in order',
  async (signal) => {
    const node = recordedNode(onTestFinished);
    const running = await recorder(node);
    expect(await running.end(signal)).toBe(0);
    expect(recordingIn(node.folder).text('recording.log')).toMatch(/ stop\n$/);
    await until(() => !isRunning(node.listener()));
  },
);

test('under nohup it goes on when its terminal closes', async () => {
  const node = recordedNode(onTestFinished);
  const recording = recordingIn(node.folder);
  const running = await recorder(node, ['sh', '-c', 'exec nohup "$@" > "$0"', node.file('out')]);
  process.kill(running.pid, 'SIGHUP');
  const { length } = recording.tables();
  await until(() => recording.tables().length > length + 3);
  expect(recording.journal().runs[0].to).toBeUndefined();
});

test.each([
  ['first-boot', 'crash'],
  ['second-boot', 'reboot'],
])('a killed recorder leaves no process, and its files open (%s)', async (bootId, cause) => {
  const node = recordedNode(onTestFinished);
  const recording = recordingIn(node.folder);
  const running = await recorder(node);
  const events = EVENTS.opened(2);
  await node.send(events);
  await until(() => recording.events() && recording.tables().length > 1);
  await running.end('SIGKILL');
  await until(() => !isRunning(node.listener()));
  const { snapshots } = await investigate('diagnose', [node.folder], {});
  expect(snapshots.map(({ dump }) => dump.table.size)).toEqual(recording.tables().map(() => 18));

  // As a power cut leaves them.
  fs.appendFileSync(path.join(node.folder, recording.names(/^events/)[0]), events.slice(0, 50));
  fs.appendFileSync(path.join(node.folder, 'recording.log'), '2026-12');
  node.set(`recording/${recording.tables()[0]}.unfinished`, 'tcp 6');
  node.set('boot-id', bootId);
  await (await recorder(node)).end('SIGINT');
  expect(recording.journal()).toMatchObject({ gaps: [{ cause }], problems: [] });
  expect(recording.events()).toBe(events);
  expect(recording.names(/unfinished/)).toEqual([]);
});

test.each([
  [[], /No folder was given/],
  [['out', '--interval', '30s'], /must be a plain number/],
  [['out', '--max-size', '0'], /size limit must be above 0/],
])('record %j is refused', (args, message) => {
  const { status, stderr } = cli(['record', ...args]);
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
});

describe('the shell script', () => {
  async function script(node, ...args) {
    node.set('record.sh', cli(['record', '--script']).stdout);
    const words = [path.join(node.bin, 'sh'), node.file('record.sh'), node.folder, ...args];
    const running = launch(words, { env: { PATH: node.bin } });
    await until(() => node.listener() && recordingIn(node.folder).tables().length > 0);
    return running;
  }

  test('writes the same files, pins a burst and marks lost events', async () => {
    const node = recordedNode(onTestFinished);
    const recording = recordingIn(node.folder);
    const running = await script(node, '3600');
    const events = EVENTS.deleted(18);
    await node.send(events + ENOBUFS);
    await until(() => recording.tables().length === 2 && recording.gaps('events-lost').length > 0);
    expect(await running.end('SIGTERM')).toBe(0);
    expect(isRunning(node.listener())).toBe(false);

    const { snapshots, journals, flushes } = await investigate('diagnose', [node.folder], {});
    expect(snapshots.map(({ dump }) => dump.table.size)).toEqual([18, 18, 18]);
    expect(flushes).toMatchObject([{ strength: 'proven' }]);
    expect(journals).toMatchObject([
      { runs: [{ to: expect.any(Number) }], pins: [{ cause: 'deletions' }], problems: [] },
    ]);
  });

  test('drops its oldest captures at the limit, and leaves no process when killed', async () => {
    const node = recordedNode(onTestFinished);
    const recording = recordingIn(node.folder);
    node.set(
      'table',
      lines(1500, (index) => ({ client: `10.0.128.4:${2000 + index}` })),
    );
    const running = await script(node, '1', '1');
    const [first] = recording.tables();
    await until(() => !recording.tables().includes(first));
    expect(recording.size()).toBeLessThanOrEqual(1_000_000);
    await running.end('SIGKILL');
    await until(() => !isRunning(node.listener()));
  });

  test('does not start without the rights', async () => {
    const node = recordedNode(onTestFinished, { conntrack: `[ $1 = -C ] && exit 1\n${CONNTRACK}` });
    node.set('record.sh', cli(['record', '--script']).stdout);
    const words = [path.join(node.bin, 'sh'), node.file('record.sh'), node.folder];
    expect(await launch(words, { env: { PATH: node.bin } }).status).toBe(2);
  });
});

describe.skipIf(!HAS_REAL_TABLE)('as root', () => {
  test('a flush under live sockets is pinned, and its conclusion printed', async () => {
    const [client, gateway, server] = hosts(onTestFinished, 'cli', 'gw', 'srv');
    attach(client, '10.0.1.2/24', gateway.route(), '10.0.1.1/24');
    attach(server, '10.0.2.2/24', gateway, '10.0.2.1/24');
    gateway.run('iptables -t nat -A POSTROUTING -o to-srv -j MASQUERADE --random-fully');
    await server.listen(80);
    const { folder } = recordedNode(onTestFinished);
    const recording = recordingIn(folder);
    const settings = gateway.run('sysctl net.netfilter.nf_conntrack_events');
    const running = launch([...gateway.inside, ...recordCommand(folder, '--interval', '0.5')]);
    await until(() => running.printed.stderr.includes('Ctrl+C'));
    const sockets = await client.open(12, '10.0.2.2:80');
    const holdsAll = (name) => recording.text(name).match(/ESTABLISHED src/g)?.length === 12;
    await until(() => recording.tables().filter(holdsAll).length > 3);

    gateway.run('conntrack -F');
    await until(() => running.printed.stdout);
    expect(running.printed.stdout).toMatch(/^\S+Z 12 entries were deleted[^\n]*12 .*at risk\.\n$/);
    expect(await sockets.ask(), 'sockets that still work').toBe(0);
    await until(() => running.printed.stdout.includes('12 connections broke.'));
    expect(await running.end('SIGINT')).toBe(0);
    expect(recording.journal()).toMatchObject({ pins: [{ cause: 'deletions' }], gaps: [] });
    expect(gateway.run('sysctl net.netfilter.nf_conntrack_events')).toBe(settings);
    expect(gateway.run(`ip netns pids ${gateway.namespace} | xargs ps -o comm= -p`)).not.toMatch(
      /conntrack|sleep/,
    );
  });

  test('a full disk leaves a marked gap and whole files, and recording goes on after it', async () => {
    const node = recordedNode(onTestFinished);
    fs.mkdirSync(node.folder);
    const onSmallDisk = 'mount -t tmpfs -o size=2m tmpfs "$0" && exec "$@"';
    const running = await recorder(node, ['unshare', '-m', 'sh', '-c', onSmallDisk, node.folder]);
    const disk = `/proc/${running.pid}/root${node.folder}`;
    const recording = recordingIn(disk);
    const fill = () =>
      expect(() => fs.appendFileSync(`${disk}/other`, Buffer.alloc(2 ** 21))).toThrow(/ENOSPC/);
    await node.send(EVENTS.opened(1));
    await until(() => recording.events());
    fill();
    await node.send(EVENTS.opened(200));
    await until(() => running.printed.stderr.includes('The disk is full'));
    fs.rmSync(`${disk}/other`);
    await until(() => recording.gaps('disk-full').at(0)?.to);
    expect(recording.events()).toMatch(/^(?:\[\d.*dport=\d+\n)+$/);
    for (const name of recording.tables()) expect(recording.text(name)).toMatch(/ end\n$/);
  });
});
