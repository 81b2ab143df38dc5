// Ten times the input takes at most ten times the work, whichever way it grows.
import fs from 'node:fs';
import path from 'node:path';
import { SHAPES } from '../shapes.mjs';

const GROWTH = 10;

function written(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

export default function ({ at, lens, measure, goal }) {
  for (const [name, { size, make, expected, mostMemory = GROWTH }] of Object.entries(SHAPES)) {
    const jobs = [size, size * GROWTH].map((count) => [
      `${count} ${name}`,
      lens(expected, 'diagnose', written(at(`${name} ${count}`), make(count))),
    ]);
    const [small, large] = Object.values(measure(Object.fromEntries(jobs), 1));
    goal('times the CPU time', large.cpuSeconds / small.cpuSeconds, GROWTH);
    goal('times the memory', large.megabytes / small.megabytes, mostMemory);
  }
}
