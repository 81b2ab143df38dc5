import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { onPath } from '../../scripts/run.mjs';
import { sample, scratch } from './files.mjs';

export const countLine = (count, version = '1.4.7') =>
  `conntrack v${version} (conntrack-tools): ${count} flow entries have been shown.`;

const NEEDS_ROOT = `[ "$ROOT" ] || { echo "conntrack v1.4.7 (conntrack-tools): Operation failed: \
sorry, you must be root or get CAP_NET_ADMIN capability to do this" >&2; exit 1; }`;

/** A conntrack that lists the node's file `table`, and prints what is written to `events`. */
export const CONNTRACK = `case $1 in
  -V) echo "conntrack v1.4.7 (conntrack-tools)";;
  -L) cat "$NODE/table"; echo "${countLine('$(grep -c . "$NODE/table")')}" >&2;;
  -E) echo $$ > "$NODE/listener"; echo "$@" > "$NODE/arguments"; exec cat <> "$NODE/events";;
  -C) grep -c . "$NODE/table";;
esac`;

export const ROOT_ONLY_CONNTRACK = `${NEEDS_ROOT}\n${CONNTRACK}`;

/** Each treats its arguments and its output as the real program does, and goes nowhere. */
const WRAPPERS = {
  ssh: 'shift; exec sh -c "$*"',
  sudo: '[ "$1" = -n ] && shift; export ROOT=1; exec "$@"',
  chroot: 'shift; exec "$@"',
  kubectl: `while [ "$1" != -- ]; do shift; done; shift
    echo 'Defaulted container "node" out of: node, init' >&2
    ROOT=1 "$@" </dev/null; code=$?
    [ $code = 0 ] || echo "command terminated with exit code $code" >&2; exit $code`,
  oc: `while [ "$1" != -- ]; do shift; done; shift
    echo 'Starting pod/n1-debug ...' >&2; echo 'To use host binaries, run chroot /host' >&2
    ROOT=1 "$@" </dev/null 2>&1; code=$?
    echo 'Removing debug pod ...' >&2
    [ $code = 0 ] || echo 'error: non-zero exit code from debug container' >&2; exit $code`,
};

/** So that a node with no conntrack does not fall back on this machine's table. */
export const CAT = `[ "$1" = /proc/net/nf_conntrack ] && set -- "$NODE/proc-table"; exec /bin/cat "$@"`;

const SHELL_TOOLS = [
  ...'sh awk cat chmod cut date df du find grep head ls'.split(' '),
  ...'mkdir mv rm sleep sort stat tail touch uname wc'.split(' '),
];
/** For `standInNode`: which program stands for each tool. */
export const BUSYBOX = Object.fromEntries(SHELL_TOOLS.map((name) => [name, 'busybox']));
export const DASH = { sh: 'dash', awk: 'mawk' };

/**
 * A made-up node: a folder with a table, and with scripts for programs. They find nothing on their
 * PATH but each other and the shell's usual tools, so they cannot touch this machine's table.
 */
export function standInNode(programs, cleanUp, links = {}) {
  const home = scratch({ table: sample('before.txt') }, cleanUp);
  const bin = path.join(home, 'bin');
  fs.mkdirSync(bin);
  execFileSync('mkfifo', [path.join(home, 'events')]);
  const all = { ...WRAPPERS, ...(programs.conntrack ? {} : { cat: CAT }), ...programs };
  // A stand-in takes a tool's place. Written over a link, it would replace the real tool.
  const names = SHELL_TOOLS.filter((name) => !(name in all));
  for (const name of names) fs.symlinkSync(onPath([links[name] ?? name]), path.join(bin, name));
  for (const [name, script] of Object.entries(all)) {
    const text = `#!/bin/sh\nexport NODE='${home}' PATH='${bin}'\n${script}\n`;
    fs.writeFileSync(path.join(bin, name), text, { mode: 0o755, flag: 'wx' });
  }
  return {
    home,
    bin,
    /** The same command, started from the node's programs. */
    command: ([program, ...args]) => [path.join(bin, program), ...args],
    file: (name) => path.join(home, name),
  };
}

/** A process that has ended but was not yet reaped counts as ended. */
export function isRunning(pid) {
  try {
    return !String(execFileSync('ps', ['-o', 'stat=', '-p', String(pid).trim()])).includes('Z');
  } catch {
    return false;
  }
}
