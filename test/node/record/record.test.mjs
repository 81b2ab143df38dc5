import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { investigate, record } from '../../../src/api';
import { lines } from '../../support/core.mjs';
import { ENOBUFS, EVENTS, recordedNode, recordingIn, until } from '../../support/recording.mjs';
import { CONNTRACK, isRunning, ROOT_ONLY_CONNTRACK } from '../../support/stand-ins.mjs';

const OVER_SSH = ['ssh', 'core@n1', 'sudo', '-n', '${script}'];

// The last capture gets three seconds, which a busy machine can overrun.
beforeAll(() => {
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  const patient = vi.spyOn(AbortSignal, 'timeout').mockImplementation((ms) => timeout(ms * 10));
  return () => patient.mockRestore();
});

function start(node, { command = OVER_SSH, ...options } = {}) {
  const stopping = new AbortController();
  const notices = [];
  const ended = record(node.folder, {
    command: node.command(command),
    interval: 0.2,
    signal: stopping.signal,
    onNotice: (notice) => notices.push(notice),
    ...options,
  });
  const stop = () => {
    stopping.abort();
    return ended;
  };
  onTestFinished(() => stop().catch(() => undefined));
  const notice = (wanted) =>
    until(() => notices.find(({ kind, code }) => [kind, code].includes(wanted)));
  return { ...recordingIn(node.folder), notices, notice, ended, stop };
}

async function started(node, options) {
  const recording = start(node, options);
  await recording.notice('started');
  return recording;
}

const newNode = (programs) => recordedNode(onTestFinished, programs);
const tableOf = (count) => lines(count, (index) => ({ client: `10.0.128.4:${2000 + index}` }));

describe('what is written', () => {
  test.each([
    [OVER_SSH],
    [['kubectl', 'exec', 'pod', '--', '${script}']],
    [['oc', 'debug', 'node/n1', '--', 'chroot', '/host', '${script}']],
    [['sudo', '-n', 'conntrack', '-L']],
  ])('through %j: captures and events, and nothing runs on', async (command) => {
    const node = newNode();
    const recording = await started(node, { command });
    const events = EVENTS.opened(3);
    await node.send(events);
    await until(() => recording.events() === events && recording.tables().length >= 2);
    expect(await recording.stop()).toMatchObject({ stopped: 'asked', pins: 0, gaps: 0 });
    await until(() => !isRunning(node.listener()));

    const { snapshots, logs, journals, problems, inputs } = await investigate(
      'diagnose',
      [node.folder],
      {},
    );
    expect(snapshots.map(({ dump }) => dump.table.size)).toEqual(recording.tables().map(() => 18));
    expect(logs.map(({ rows }) => rows.table.size)).toEqual([3]);
    expect(journals).toMatchObject([
      { runs: [{ bootId: expect.any(String), to: expect.any(Number) }] },
    ]);
    expect(inputs.filter(({ unused }) => unused)).toEqual([]);
    expect(problems.filter(({ file }) => !file.endsWith('.conntrack'))).toEqual([]);
  });

  test('one capture in ten and the last have the rules, and only the owner can read any file', async () => {
    const node = newNode();
    const recording = await started(node, { interval: 0.01 });
    await node.send(EVENTS.opened(1));
    await until(() => recording.tables().length > 11 && recording.events());
    await recording.stop();
    const withRules = recording.tables().filter((name) => /run: nft/.test(recording.text(name)));
    expect(withRules).toHaveLength(3);
    expect(withRules).toContain(recording.tables().at(-1));
    const modes = recording.names().map((name) => fs.statSync(path.join(node.folder, name)).mode);
    expect(new Set(modes.map((mode) => mode & 0o777))).toEqual(new Set([0o600]));
  });

  test('a remote command with no script gives captures alone, and says so', async () => {
    const node = newNode();
    const recording = await started(node, { command: ['ssh', 'n1', 'conntrack', '-L'] });
    await recording.notice('captures-only');
    expect(node.listener()).toBe(false);
  });

  test.each([
    ['1.4.4', 'timestamp'],
    ['1.4.6', 'timestamp,userspace'],
    ['1.4.8', 'timestamp'],
  ])('conntrack %s is asked for -o %s', async (version, output) => {
    const node = newNode({ conntrack: CONNTRACK.replace('v1.4.7', `v${version}`) });
    await started(node);
    await node.send(EVENTS.opened(1));
    expect(fs.readFileSync(node.file('arguments'), 'utf8')).toContain(`-o ${output} `);
  });

  test.each([
    ['0', /sends no events.*sysctl net.netfilter.nf_conntrack_events=1/],
    ['2', /older than the recording.*sysctl net.netfilter.nf_conntrack_events=1/],
  ])('nf_conntrack_events=%s is told of, with the command', async (setting, message) => {
    const node = newNode({ sysctl: 'echo "$@" >> "$NODE/sysctl"' });
    node.set('setting', setting);
    const recording = await started(node);
    expect((await recording.notice('events-hidden')).message).toMatch(message);
    expect(fs.readFileSync(node.file('sysctl'), 'utf8')).not.toContain('=');
  });

  test("the journal goes by the node's clock", async () => {
    const node = newNode({ date: 'exec /bin/date -d "1 hour" "$@"' });
    const recording = await started(node);
    const ahead = recording.journal().runs[0].from - Date.now();
    expect(Math.round(ahead / 600_000)).toBe(6);
  });
});

describe('a burst', () => {
  test('is pinned and captured at once, with the rules', async () => {
    const node = newNode();
    const recording = await started(node, { interval: 3600 });
    await node.send(EVENTS.deleted(18));
    const { cause, files } = await recording.notice('burst');
    expect(cause).toBe('deletions');
    expect(files.map((file) => path.basename(file))).toEqual(recording.tables());
    expect(recording.text(recording.tables()[1])).toContain('run: nft list ruleset');
    const [{ from, time, to }] = recording.journal().pins;
    expect([time - from, to - time]).toEqual([120_000, 120_000]);
  });

  test('that sent no events shows in the next capture', async () => {
    const node = newNode();
    node.set('table', tableOf(40));
    const recording = await started(node);
    fs.writeFileSync(node.file('emptier'), tableOf(3));
    fs.renameSync(node.file('emptier'), node.file('table'));
    const { cause, files } = await recording.notice('burst');
    const sizes = files.map((file) => fs.readFileSync(file, 'utf8').match(/ESTABLISHED/g).length);
    expect({ cause, sizes }).toEqual({ cause: 'shrink', sizes: [40, 3] });
  });
});

describe('the size limit', () => {
  test('is never passed, and old events are thinned to their deletions', async () => {
    const node = newNode();
    node.set('table', tableOf(300));
    const recording = await started(node, { maxSize: 0.5, interval: 0.01 });
    node.set('recording/notes.txt', 'mine');
    const deletion = EVENTS.deleted(1);
    await node.send(deletion);
    for (let round = 0; round < 15; round++) {
      await node.send(EVENTS.opened(1000));
      expect(recording.size()).toBeLessThanOrEqual(500_000);
    }
    await until(() => recording.names(/thinned/).length > 0);
    expect(await recording.stop()).toMatchObject({ stopped: 'asked' });
    expect(recording.size()).toBeLessThanOrEqual(500_000);
    expect(recording.names(/thinned/).map(recording.text)).toEqual([deletion]);
    expect(recording.text('notes.txt')).toBe('mine');
  });

  test('thins a pinned incident to the captures around its burst, and goes on', async () => {
    const node = newNode();
    node.set('table', tableOf(300));
    const recording = await started(node, { maxSize: 0.5, interval: 0.05 });
    const deletions = EVENTS.deleted(100);
    await node.send(deletions);
    const { files } = await recording.notice('burst');
    const seen = new Set();
    await until(() => recording.tables().some((name) => seen.add(name).size > 20));
    expect(await recording.stop()).toMatchObject({ stopped: 'asked', pins: 1 });
    expect(recording.events()).toBe(deletions);
    expect(files.filter(fs.existsSync)).toHaveLength(2);
    expect(recording.size()).toBeLessThanOrEqual(500_000);
  });

  test('stops the recording when a thinned incident still fills it, and keeps that', async () => {
    const node = newNode();
    node.set('table', tableOf(400));
    const recording = await started(node, { maxSize: 0.4 });
    const deletions = EVENTS.deleted(1000);
    await node.send(deletions);
    const { stopped, message } = await recording.ended;
    expect(stopped).toBe('full');
    expect(message).toMatch(/pinned incidents fill the limit of 0.4 MB/);
    expect(recording.events().length).toBe(deletions.length);
    expect((await recording.notice('burst')).files.filter(fs.existsSync)).toHaveLength(2);
    expect(recording.size()).toBeLessThanOrEqual(400_000);
  });

  test('is refused when two captures do not fit', async () => {
    const node = newNode();
    node.set('table', tableOf(400));
    await expect(start(node, { maxSize: 0.1 }).ended).rejects.toThrow(/Two captures .* do not fit/);
  });
});

describe('a gap is marked', () => {
  test('when events are lost', async () => {
    const node = newNode();
    const recording = await started(node);
    const events = EVENTS.opened(1);
    await node.send(events + ENOBUFS + events);
    await recording.notice('events-lost');
    await recording.stop();
    expect(recording.gaps('events-lost')).toMatchObject([{ to: expect.any(Number) }]);
    expect(recording.events()).toBe(events + events);
  });

  test('when the connection drops inside a line, which is left out', async () => {
    const ssh = `shift; sh -c "$*"; status=$?
      case $* in *'conntrack -E'*) cat "$NODE/last-bytes";; esac; exit $status`;
    const node = newNode({ ssh });
    const events = EVENTS.opened(1);
    node.set('last-bytes', events.slice(0, 60));
    const recording = await started(node);
    await node.send(events);
    await until(() => recording.events());
    process.kill(node.listener(), 'SIGKILL');
    await recording.notice('no-events');
    await recording.notice('resumed');
    await node.send(events);
    await until(() => recording.events().length > events.length);
    expect(recording.events()).toBe(events + events);
    expect(recording.gaps('no-events')).toMatchObject([{ to: expect.any(Number) }]);
  });

  test('when the node cannot be reached, and when it has restarted', async () => {
    const ssh =
      '[ -e "$NODE/down" ] && { echo "No route to host" >&2; exit 255; }; exec sh -c "$2"';
    const node = newNode({ ssh });
    const recording = await started(node, { command: ['ssh', 'n1', '${script}'] });
    node.set('down', '');
    expect((await recording.notice('no-captures')).message).toContain('No route to host');
    node.set('boot-id', 'second-boot');
    node.set('table', '');
    fs.rmSync(node.file('down'));
    await recording.notice('reboot');
    await recording.stop();
    const { gaps, pins } = recording.journal();
    expect(gaps.map(({ cause }) => cause)).toEqual(['no-captures', 'reboot']);
    expect(pins).toEqual([]);
  });

  test('between two runs in one folder, whose pins stay', async () => {
    const node = newNode();
    const first = await started(node);
    await node.send(EVENTS.deleted(18));
    await first.notice('burst');
    await first.stop();
    const second = await started(node);
    expect(await second.stop()).toMatchObject({ pins: 1, gaps: 1 });
    const { runs, gaps } = second.journal();
    expect(gaps).toMatchObject([{ cause: 'stopped', from: runs[0].to, to: runs[1].from }]);
  });
});

describe('it refuses', () => {
  test('to start with no rights, in one message', async () => {
    const node = newNode({ conntrack: ROOT_ONLY_CONNTRACK });
    const recording = start(node, { command: ['ssh', 'n1', '${script}'] });
    await expect(recording.ended).rejects.toThrow(/needs root/);
    expect(recording.notices).toEqual([]);
    expect(fs.existsSync(node.folder)).toBe(false);
  });

  test('to leave anything behind when its start is cancelled', async () => {
    const node = newNode({ conntrack: `[ $1 = -L ] && exec sleep 60\n${CONNTRACK}` });
    const recording = start({ ...node, folder: node.file('new/recording') });
    await node.send(EVENTS.opened(1));
    await until(() => recording.events());
    expect(await recording.stop()).toMatchObject({ captures: 0 });
    expect(fs.existsSync(node.file('new'))).toBe(false);
  });

  test('a recording by another command that names no node, but carries on with the same', async () => {
    const node = newNode();
    const from = (host) => ({ command: ['ssh', host, 'conntrack', '-L'] });
    await (await started(node, from('n1'))).stop();
    await expect(start(node, from('n2')).ended).rejects.toThrow(/by another command/);
    await expect(start(node).ended).rejects.toThrow(/by another command/);
    expect(await (await started(node, from('n1'))).stop()).toMatchObject({ gaps: 1 });
  });

  test("a recording of another of the node's network namespaces", async () => {
    const node = newNode({ stat: 'cat "$NODE/inode"' });
    node.set('inode', '4026531840');
    await (await started(node)).stop();
    node.set('inode', '4026532001');
    await expect(start(node).ended).rejects.toThrow(/another network namespace/);
  });

  test('a folder that is being recorded into', async () => {
    const node = newNode();
    await started(node);
    await expect(start(node).ended).rejects.toThrow(/already recording here/);
  });

  test("another node's recording", async () => {
    const node = newNode({ uname: 'cat "$NODE/name"' });
    node.set('name', 'n1');
    const first = await started(node);
    await first.stop();
    const files = first.names();
    node.set('name', 'n2');
    await expect(start(node).ended).rejects.toThrow(/holds a recording of n1/);
    expect(first.names()).toEqual(files);
  });

  test.each([{ interval: 0 }, { interval: NaN }, { maxSize: -1 }, { maxSize: '5' }])(
    '%o',
    (options) => expect(start(newNode(), options).ended).rejects.toThrow(/must be above 0/),
  );

  test('to go on when its folder is removed', async () => {
    const node = newNode();
    const recording = await started(node, { interval: 3600 });
    fs.rmSync(node.folder, { recursive: true });
    await expect(recording.ended).rejects.toThrow(/cannot be written to: no such file/);
    await until(() => !isRunning(node.listener()));
  });
});
