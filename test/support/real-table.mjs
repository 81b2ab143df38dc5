import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const isInstalled = (tool) =>
  process.env.PATH.split(path.delimiter).some((folder) => fs.existsSync(path.join(folder, tool)));

/** .ci/run installs the tools. Elsewhere, and in a quick run, these tests are counted as skipped. */
export const HAS_REAL_TABLE =
  process.env.MODE !== 'quick' &&
  process.getuid?.() === 0 &&
  ['conntrack', 'ip', 'iptables', 'nft'].every(isInstalled);

let made = 0;

/** A network namespace with a table of its own. `cleanUp` is given the function that removes it. */
export function realTable(cleanUp) {
  const name = `lens-table-${process.pid}-${made++}`;
  execFileSync('ip', ['netns', 'add', name]);
  cleanUp(() => execFileSync('ip', ['netns', 'delete', name]));
  const inside = ['ip', 'netns', 'exec', name];

  /** Runs lines of shell in the namespace, and stops at the first that fails. */
  const run = (...lines) =>
    execFileSync(inside[0], [...inside.slice(1), 'sh', '-e'], {
      input: lines.join('\n'),
      encoding: 'utf8',
      stdio: 'pipe',
    });

  run('ip link set lo up');
  return { inside, run, list: () => run('conntrack -L') };
}
