// What every case of the benchmark is given: a scratch folder, dumps, a stopwatch and limits.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { CLI } from '../support/cli.mjs';
import { scratch } from '../support/files.mjs';
import { makeDumps } from './make-dumps.mjs';

const TURNS = Number(process.env.TURNS ?? 5);
/** The entries in a large dump. Fewer make a quick trial; the limits are for a million. */
const ROWS = Number(process.env.ROWS ?? 1_000_000);
/** A job writes all of its output. This much of it is checked. */
const CHECKED_BYTES = 2 ** 16;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function startOf(descriptor) {
  const start = Buffer.alloc(CHECKED_BYTES);
  const length = fs.readSync(descriptor, start, 0, start.length, 0);
  return start.toString('utf8', 0, length).replaceAll(/(?<=\d),(?=\d)/g, '');
}

function runOnce({ command, expected = '', isRefused }, outputFile) {
  const output = fs.openSync(outputFile, 'w+');
  const start = performance.now();
  const { stderr } = spawnSync('time', ['-q', '-f', '%M %U %S', ...command], {
    stdio: ['ignore', output, 'pipe'],
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: 'C' },
  });
  const seconds = (performance.now() - start) / 1000;
  const printed = isRefused ? stderr : startOf(output);
  fs.closeSync(output);
  if (!printed.includes(expected)) {
    throw new Error(`${command.join(' ')} did not print "${expected}":\n${printed}\n${stderr}`);
  }
  const [kilobytes, user, system] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { seconds, cpuSeconds: user + system, megabytes: kilobytes / 1024 };
}

function summarize(name, runs) {
  const times = runs.map((run) => run.seconds);
  const seconds = median(times);
  const cpuSeconds = median(runs.map((run) => run.cpuSeconds));
  const megabytes = Math.max(...runs.map((run) => run.megabytes));
  const columns = [
    name.padEnd(36),
    `${seconds.toFixed(2).padStart(6)} s`,
    `(${Math.min(...times).toFixed(2)} to ${Math.max(...times).toFixed(2)})`,
    `${cpuSeconds.toFixed(2).padStart(6)} s of CPU`,
    `${megabytes.toFixed(0).padStart(5)} MB`,
  ];
  console.log(columns.join('  '));
  return { seconds, cpuSeconds, megabytes };
}

/** Prints a figure beside its limit. A miss fails the run. */
function goal(name, value, most) {
  const isMet = value <= most;
  const figure = value.toFixed(value < 20 ? 2 : 0);
  console.log(`  ${isMet ? 'met   ' : 'MISSED'} ${name}: ${figure}, at most ${most}`);
  if (!isMet) process.exitCode = 1;
}

/** A job that runs the command line, whose output must hold `expected` near its start. */
const lens = (expected, ...args) => ({ command: [process.execPath, CLI, ...args], expected });

/** A job that compares a pair from `dumps`, and must find what was planted in it. */
const comparing = ({ files, broken }) => lens(`${broken} connections broke`, 'compare', ...files);

function dumpsIn(folder, name, options) {
  const files = ['before', 'after'].map((side) => path.join(folder, `${name}-${side}.txt`));
  return { files, ...makeDumps(...files, { rows: ROWS, ...options }) };
}

export function createBench() {
  const root = scratch({}, (remove) => process.on('exit', remove));
  const folder = path.join(root, 'case');
  fs.mkdirSync(folder);
  let plainPair;
  return {
    rows: ROWS,
    goal,
    lens,
    comparing,
    /** Emptied after each case. */
    folder,
    at: (name) => path.join(folder, name),
    /** Makes a pair of dumps, with the options of `makeDumps`. */
    dumps: (name, options) => dumpsIn(folder, name, options),
    /** The pair that the cases share, as `conntrack -L` prints it. */
    plain: () => (plainPair ??= dumpsIn(root, 'plain')),

    /** Runs jobs in turns, so that a slow spell of the machine hits all alike. */
    measure(jobs, turns = TURNS) {
      spawnSync('sync');
      const named = Object.entries(jobs).map(([name, job]) => ({ name, job, runs: [] }));
      for (let turn = 0; turn < Math.min(turns, TURNS); turn++) {
        for (const { job, runs } of named) runs.push(runOnce(job, path.join(root, 'output')));
      }
      return Object.fromEntries(named.map(({ name, runs }) => [name, summarize(name, runs)]));
    },

    clear() {
      fs.rmSync(folder, { recursive: true });
      fs.mkdirSync(folder);
    },
  };
}
