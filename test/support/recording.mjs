import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { readJournal } from '../../src/core';
import { line } from './core.mjs';
import { CONNTRACK, standInNode } from './stand-ins.mjs';

const PATIENCE = { timeout: 60_000, interval: 50 };
export const until = (condition) => vi.waitUntil(condition, PATIENCE);

/** Starts a program, which ends with the test at the latest. */
export function launch([program, ...words], options) {
  const child = spawn(program, words, options);
  const printed = { stdout: '', stderr: '' };
  child.stdout.on('data', (text) => (printed.stdout += text));
  child.stderr.on('data', (text) => (printed.stderr += text));
  const status = once(child, 'exit').then(([code]) => code);
  const end = (signal) => {
    child.kill(signal);
    return status;
  };
  onTestFinished(() => end('SIGTERM'));
  return { child, pid: child.pid, printed, status, end };
}

/** The node's boot id and nf_conntrack_events are its files `boot-id` and `setting`. */
const CAT = `case $1 in
  */boot_id) set -- "$NODE/boot-id";;
  */nf_conntrack_events) set -- "$NODE/setting";;
esac
exec /bin/cat "$@"`;

/** A stand-in node that can be made to send events. */
export function recordedNode(cleanUp, programs = {}, links = {}) {
  const node = standInNode({ conntrack: CONNTRACK, cat: CAT, ...programs }, cleanUp, links);
  const set = (name, text) => fs.writeFileSync(node.file(name), text);
  set('boot-id', 'first-boot');
  set('setting', '1');
  const listener = () =>
    fs.existsSync(node.file('listener')) && Number(fs.readFileSync(node.file('listener')));
  const send = (text) => fs.promises.writeFile(node.file('events'), text);
  return { ...node, folder: node.file('recording'), set, listener, send };
}

const tuples = (port) => /src=.*dport=\d+/.exec(line({ client: `10.0.128.4:${port}` }))[0];

/** Lines of `conntrack -E -o timestamp`, each for another client port. */
function events(count, head, tail = '') {
  const stamp = `[${(Date.now() / 1000).toFixed(6)}]\t`;
  const one = (_, index) => `${stamp}${head} ${tuples(1024 + (index % 60_000))}${tail}\n`;
  return Array.from({ length: count }, one).join('');
}

export const EVENTS = {
  opened: (count) => events(count, '    [NEW] tcp      6 120 SYN_SENT'),
  expired: (count) => events(count, '[DESTROY] tcp      6 TIME_WAIT', ' [ASSURED]'),
  idle: (count) => events(count, '[DESTROY] tcp      6 ESTABLISHED', ' [ASSURED]'),
  deleted: (count) => events(count, '[DESTROY] tcp      6', ' [USERSPACE] portid=7'),
  untagged: (count) => events(count, '[DESTROY] tcp      6 431999 ESTABLISHED', ' [ASSURED]'),
  pickedUp: (count) => events(count, '    [NEW] tcp      6 300 ESTABLISHED'),
  synchronised: (count) => events(count, '    [NEW] tcp      6 300 ESTABLISHED', ' [USERSPACE]'),
};

export const ENOBUFS = `WARNING: We have hit ENOBUFS! We are losing events.
This message means that the current netlink socket buffer size is too small.
Please, check --buffer-size in conntrack(8) manpage.
`;

const inSecond = (name) => Number(/_(\d+)\./.exec(name)?.[1] ?? 1);
const secondOf = (name) => /\d+T\d+/.exec(name)[0];
const byNumbers = (a, b) => secondOf(a).localeCompare(secondOf(b)) || inSecond(a) - inSecond(b);

/** A recording's folder, which may be changing as it is read. */
export function recordingIn(folder) {
  const names = (pattern = /./) =>
    fs.existsSync(folder)
      ? fs
          .readdirSync(folder)
          .filter((name) => pattern.test(name))
          .sort()
      : [];
  const text = (name) => {
    try {
      return fs.readFileSync(path.join(folder, name), 'utf8');
    } catch {
      return '';
    }
  };
  const journal = () => readJournal('recording.log', text('recording.log'));
  return {
    names,
    text,
    journal,
    tables: () => names(/^table-.*\.conntrack$/).sort(byNumbers),
    events: () =>
      names(/^events-.*\.log$/)
        .map(text)
        .join(''),
    size: () => names().reduce((sum, name) => sum + text(name).length, 0),
    gaps: (cause) => journal().gaps.filter((gap) => gap.cause === cause),
  };
}
