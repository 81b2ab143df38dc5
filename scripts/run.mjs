// What the other scripts share. It imports nothing from node_modules, which may not exist yet.
import { exec, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = path.resolve(path.dirname(fileURLToPath(import.meta.url)), '..');
const { name, version } = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
export const VSIX = path.join(ROOT, `${name}-${version}.vsix`);
const WINDOWS = process.platform === 'win32';

/**
 * Runs a program to its end, and ends this process if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options) {
  // Windows starts npm.cmd and code.cmd only through a shell.
  const shell = WINDOWS && !program.endsWith('.exe');
  const words = [program, ...args].map((word) =>
    shell && word.includes(' ') ? `"${word}"` : word,
  );
  const { status, error } = spawnSync(words[0], words.slice(1), {
    cwd: ROOT,
    stdio: 'inherit',
    shell,
    ...options,
  });
  if (status === 0) return;
  console.error(`Failed: ${words.join(' ')}${error ? ` (${error.message})` : ''}`);
  process.exit(status ?? 1);
}

/**
 * Runs lines of shell, as many at once as there are cores, and prints each one's output when it ends.
 * If any failed, this process ends after the last.
 * @param {string[]} commands
 */
export async function runSideBySide(commands) {
  const waiting = [...commands];
  /** @type {string[]} */
  const failed = [];
  /** @type {(command: string) => Promise<void>} */
  const runOne = (command) =>
    new Promise((resolve) => {
      exec(command, { cwd: ROOT, maxBuffer: 2 ** 28 }, (error, stdout, stderr) => {
        process.stdout.write(stdout + stderr);
        if (error) failed.push(command);
        resolve();
      });
    });
  const takeTurns = async () => {
    for (let next = waiting.shift(); next; next = waiting.shift()) await runOne(next);
  };
  await Promise.all(Array.from({ length: os.availableParallelism() }, takeTurns));
  for (const command of failed) console.error(`Failed: ${command}`);
  if (failed.length > 0) process.exit(1);
}

/** @type {(args: string[], options?: import('node:child_process').SpawnSyncOptions) => void} */
export const npm = (args, options) => run('npm', args, options);

/** @type {(names: string[]) => string | undefined} */
export function onPath(names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  const files = names.flatMap((name) => (WINDOWS ? [`${name}.cmd`, `${name}.exe`] : [name]));
  return files
    .flatMap((file) => folders.map((folder) => path.join(folder, file)))
    .find((file) => fs.existsSync(file));
}

export function ensureDependencies() {
  /** @type {(file: string) => number} */
  const changed = (file) =>
    fs.statSync(path.join(ROOT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changed('node_modules/.package-lock.json') < changed('package-lock.json'))
    npm(['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund']);
}
