// The runs of the command line whose results are pinned. Paths are relative to test/fixtures.
import fs from 'node:fs';
import path from 'node:path';
import { fixturePath, ROOT } from '../support/files.mjs';

export const FIXTURES = path.join(ROOT, 'test', 'fixtures');
/** Syslog prints no year, and the one that is assumed moves with the clock. */
const YEAR = ['--year', '2026'];

const namesIn = (folder) => fs.readdirSync(path.join(FIXTURES, folder)).sort();
const pathsIn = (folder) => namesIn(folder).map((name) => `${folder}/${name}`);
const file = (name) => path.relative(FIXTURES, fixturePath(name));
const asLogs = (files) => files.flatMap((log) => ['--log', log]);

function kernelCases() {
  return pathsIn('kernel').flatMap((folder) => {
    const compare = (run) => ['compare', `${run}/before.txt`, `${run}/after.txt`, '--all'];
    const events = asLogs([`${folder}/events/events.txt`]);
    return [
      [`compare ${folder}/plain`, compare(`${folder}/plain`)],
      [`compare ${folder}/events`, [...compare(`${folder}/events`), ...events]],
    ];
  });
}

function busyCases() {
  return pathsIn('busy').flatMap((folder) => {
    const before = file(`${folder}/before.txt`);
    const after = file(`${folder}/after.txt`);
    return [
      [`compare ${folder}`, ['compare', before, after]],
      [`analyze ${folder}`, ['analyze', after]],
    ];
  });
}

function ovnCases() {
  return pathsIn('ovn').flatMap((folder) => {
    const logs = pathsIn(folder).filter((name) => !name.includes('dump-conntrack'));
    const dumps = ['before', 'flushed', 'after']
      .map((moment) => `${folder}/${moment}.dump-conntrack.txt`)
      .filter((dump) => pathsIn(folder).includes(dump));
    const flushes = [`flushes ${folder}`, ['flushes', ...logs, ...YEAR]];
    if (dumps.length === 0) return [flushes];
    const outer = [dumps[0], dumps.at(-1)];
    return [
      flushes,
      [`compare ${folder}`, ['compare', ...outer, ...asLogs(logs), '--all', ...YEAR]],
      [`compare ${folder} without logs`, ['compare', ...dumps, '--all']],
    ];
  });
}

function pasteCases() {
  return pathsIn('pastes')
    .filter((paste) => paste.endsWith('.txt'))
    .flatMap((paste) =>
      ['parse', 'analyze', 'compare', 'diagnose'].map((command) => [
        `${command} ${paste}`,
        [command, paste],
      ]),
    );
}

function incidentCases() {
  return pathsIn('incidents')
    .filter((archive) => archive.endsWith('.tar.gz'))
    .map((archive) => [
      `diagnose ${archive.replace('.tar.gz', '')}`,
      ['diagnose', archive, ...YEAR],
    ]);
}

function formatCases() {
  return ['formats/plain', 'formats/rich', 'formats/other']
    .flatMap(pathsIn)
    .map((dump) => [`parse ${dump}`, ['parse', dump]]);
}

/** By name, the arguments of each run. */
export function pinnedCases() {
  return new Map([
    ['compare founding-report', ['compare', 'founding-report.txt']],
    ['diagnose founding-report', ['diagnose', 'founding-report.txt']],
    ...kernelCases(),
    ...busyCases(),
    ...ovnCases(),
    ...pasteCases(),
    ...incidentCases(),
    ...formatCases(),
  ]);
}
