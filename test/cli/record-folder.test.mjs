// What the program and the shell script must both keep to in a folder, each beside the other.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { investigate } from '../../src/api';
import { JOURNAL_HEADER, RECORD_SCRIPT } from '../../src/core';
import { CLI } from '../support/cli.mjs';
import { line, lines } from '../support/core.mjs';
import { EVENTS, launch, recordedNode, recordingIn, until } from '../support/recording.mjs';
import { BUSYBOX, DASH } from '../support/stand-ins.mjs';

/** Each records into a megabyte. */
function program(node) {
  const flags = ['--interval', '0.2', '--max-size', '1'];
  const command = node.command(['sudo', '${script}']);
  return launch([process.execPath, CLI, 'record', node.folder, ...flags, '--', ...command]);
}

function script(node) {
  const words = [path.join(node.bin, 'sh'), node.file('record.sh'), node.folder, '1', '1'];
  return launch(words, { env: { PATH: node.bin } });
}

const TABLE = lines(900, (index) => ({ client: `10.0.128.4:${2000 + index}` }));

describe.each([
  ['the program', program, {}],
  ['the script under dash', script, DASH],
  ['the script under BusyBox', script, BUSYBOX],
])('%s', (_, recorder, links) => {
  function newNode(files = {}) {
    const node = recordedNode(onTestFinished, {}, links);
    node.set('record.sh', RECORD_SCRIPT);
    node.set('table', TABLE);
    fs.mkdirSync(node.folder);
    for (const [name, text] of Object.entries(files)) node.set(`recording/${name}`, text);
    return { ...node, recording: recordingIn(node.folder) };
  }

  async function started(node, start = recorder) {
    const { length } = node.recording.journal().runs;
    const running = start(node);
    await until(() => node.recording.journal().runs.length > length);
    return running;
  }

  /** A run of 2020 with a burst at 00:10, as its journal tells it. */
  async function withEarlierRun(node) {
    await (await started(node)).end('SIGTERM');
    const start = node.recording.text('recording.log').match(/ start .*/)[0];
    for (const name of node.recording.names()) fs.rmSync(path.join(node.folder, name));
    const journal = [
      JOURNAL_HEADER,
      `2020-01-01T00:00:00.500Z${start}`,
      '2020-01-01T00:10:00Z pin cause=deletions from=2020-01-01T00:08:00Z to=2020-01-01T00:12:00Z',
      '2020-01-01T01:00:00Z stop',
    ];
    node.set('recording/recording.log', `${journal.join('\n')}\n`);
  }

  test("drops its own oldest files, and never a pinned one or the user's", async () => {
    const node = newNode();
    await withEarlierRun(node);
    const users = [
      'table-20200101T000100Z-my-notes.md',
      'table-20200101T000100Z.conntrack.bak',
      'table-20200101T000100Z-notes.unfinished',
      'table-design.unfinished',
      'events-20200101T000100Z.log.gz',
      'my table-20200101T000100Z.conntrack',
      // Copies from other recordings.
      'table-20190101T000000Z.conntrack',
      'events-20200101T020000Z.log',
      'table-20990101T000000Z.conntrack',
    ];
    const pinned = [
      'events-20200101T000300Z.log',
      'table-20200101T000950Z.conntrack',
      'table-20200101T001001Z.conntrack',
    ];
    const loose = ['events-20200101T000000Z.log', 'table-20200101T000200Z.conntrack.unfinished'];
    for (const name of [...users, ...pinned]) node.set(`recording/${name}`, 'kept\n');
    for (const name of loose) node.set(`recording/${name}`, EVENTS.opened(6000));
    const link = path.join(node.folder, 'table-20200101T000130Z.conntrack');
    fs.symlinkSync(node.file('table'), link);
    fs.mkdirSync(path.join(node.folder, 'events-20200101T000130Z.log'));

    const running = await started(node);
    const seen = new Set();
    const isNew = (name) => name > 'table-2021' && name < 'table-2099';
    await until(() =>
      node.recording
        .tables()
        .filter(isNew)
        .some((name) => seen.add(name).size > 6),
    );
    expect(await running.end('SIGTERM')).toBe(0);
    const left = node.recording.names();
    expect(loose.filter((name) => left.includes(name))).toEqual([]);
    const kept = [...users, ...pinned];
    expect(kept.filter((name) => node.recording.text(name) !== 'kept\n')).toEqual([]);
    expect(fs.readFileSync(link, 'utf8')).toBe(TABLE);
    expect(left).toContain('events-20200101T000130Z.log');
  });

  test('thins a pin before that stops it', async () => {
    const node = newNode();
    await withEarlierRun(node);
    const deletion = `[1577837399.5]\t[DESTROY] ${line({ tail: '[USERSPACE] portid=7' })}`;
    const pickup = `[1577837400.5]\t    [NEW] ${line({ unreplied: true, timeout: 300 })}`;
    node.set('recording/events-20200101T000900Z.log', deletion + EVENTS.opened(9000) + pickup);
    node.set('recording/events-20200101T001300Z.log', '');
    for (let n = 10; n < 19; n++) node.set(`recording/table-20200101T0008${n}Z.conntrack`, TABLE);
    const burst = ['000900', '000950', '001001'].map((at) => `table-20200101T${at}Z.conntrack`);
    for (const name of burst) node.set(`recording/${name}`, 'kept\n');

    const running = await started(node);
    await until(() => node.recording.tables().filter((name) => name > 'table-2021').length > 1);
    expect(await running.end('SIGTERM')).toBe(0);
    expect(node.recording.text('events-20200101T000900Z.thinned.log')).toBe(deletion + pickup);
    expect(node.recording.names()).not.toContain('events-20200101T000900Z.log');
    expect(node.recording.tables()).toEqual(expect.arrayContaining(burst.slice(1)));
  });

  test('stops, and drops nothing that shows a burst, when that fills the limit', async () => {
    const node = newNode();
    await withEarlierRun(node);
    const pinned = ['table-20200101T000950Z.conntrack', 'table-20200101T001001Z.conntrack'];
    for (const name of pinned) node.set(`recording/${name}`, TABLE.repeat(3));
    expect(await recorder(node).status).toBe(1);
    expect(node.recording.tables()).toEqual(expect.arrayContaining(pinned));
  });

  test("refuses a recording.log that is the user's, or a link", async () => {
    const node = newNode({ 'recording.log': 'mine\n' });
    expect(await recorder(node).status).toBe(2);
    expect(node.recording.names().map(node.recording.text)).toEqual(['mine\n']);
    fs.rmSync(path.join(node.folder, 'recording.log'));
    fs.symlinkSync(node.file('elsewhere'), path.join(node.folder, 'recording.log'));
    expect(await recorder(node).status).toBe(2);
    expect(fs.existsSync(node.file('elsewhere'))).toBe(false);
  });

  test("refuses another node's recording", async () => {
    const journal = `${JOURNAL_HEADER}\n2020-01-01T00:00:00Z start host=elsewhere pid=1\n`;
    const node = newNode({ 'recording.log': journal });
    expect(await recorder(node).status).toBe(2);
    expect(node.recording.names().map(node.recording.text)).toEqual([journal]);
  });

  test('of three that start at once, one records', async () => {
    const node = newNode();
    const all = [recorder(node), recorder(node), program(node)];
    const refused = () => all.filter(({ child }) => child.exitCode === 2);
    await until(() => refused().length >= 2 && node.recording.tables().length > 1);
    for (const { printed } of refused()) expect(printed.stderr).toContain('already recording');
    expect(refused()).toHaveLength(2);
    expect(node.recording.journal()).toMatchObject({ runs: [{}], gaps: [] });
    const { inputs } = await investigate('diagnose', [node.folder], {});
    expect(JSON.stringify(inputs.map(({ file }) => file))).toMatch(/^(?!.*\.lock).*recording\.log/);
  });

  test('is refused beside the program, and carries on once that was killed', async () => {
    const node = newNode();
    const first = await started(node, program);
    expect(await recorder(node).status).toBe(2);
    await first.end('SIGKILL');
    expect(await (await started(node)).end('SIGTERM')).toBe(0);
    expect(node.recording.journal().gaps).toMatchObject([{ cause: 'crash' }]);
    expect(node.recording.names(/lock/)).toEqual([]);
  });

  test("heeds the lock of another machine's recorder for as long as it is touched", async () => {
    const node = newNode({ '.recorder.4194305.abc-1.lock': '' });
    expect(await recorder(node).status).toBe(2);
    const past = new Date(Date.now() - 30_000);
    fs.utimesSync(path.join(node.folder, '.recorder.4194305.abc-1.lock'), past, past);
    expect(await (await started(node)).end('SIGTERM')).toBe(0);
  });

  test('records on when nobody reads what it prints', async () => {
    const node = newNode();
    node.set('table', TABLE.slice(0, TABLE.indexOf('\n') + 1));
    const running = await started(node);
    await until(() => node.recording.tables().length > 0);
    running.child.stdout.destroy();
    running.child.stderr.destroy();
    await node.send(EVENTS.deleted(18));
    const { time } = await until(() => node.recording.journal().pins[0]);
    await until(() => fs.statSync(path.join(node.folder, 'recording.log')).mtimeMs > time + 5000);
    expect(await running.end('SIGHUP')).toBe(0);
    expect(node.recording.text('recording.log')).toMatch(/ stop\n$/);
  });
});

test('the command runs in the folder where the program was started', async () => {
  const node = recordedNode(onTestFinished);
  const words = [process.execPath, CLI, 'record', 'recording', '--', 'cat', 'table'];
  const running = launch(words, { cwd: node.home });
  await until(() => running.printed.stderr);
  expect(recordingIn(node.folder).tables()).toHaveLength(1);
});
