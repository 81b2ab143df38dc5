// The main job, beside the tools that people use for it today.
import path from 'node:path';
import { fixturePath, ROOT } from '../../support/files.mjs';

const BASELINE = path.join(ROOT, 'test', 'bench', 'baseline.awk');

export default function ({ rows, plain, dumps, lens, comparing, measure, goal }) {
  const list = plain();
  const flushed = dumps('flushed', { flushed: true });
  const atRisk = flushed.translated - flushed.broken;
  const flushConclusion = `${flushed.broken} connections broke and up to ${atRisk} are at risk`;
  const asJson = ['--format', 'json'];
  const times = measure({
    gawk: {
      command: ['gawk', '-f', BASELINE, ...list.files],
      expected: `${Math.floor(list.broken / 2)} changed`,
    },
    compare: comparing(list),
    'sort and diff': {
      command: ['bash', '-c', 'diff <(sort "$0") <(sort "$1") | wc -l', ...list.files],
    },
    'full flush': lens(flushConclusion, 'compare', ...flushed.files),
    'full flush, JSON': lens(`"broken":${flushed.broken},`, 'compare', ...flushed.files, ...asJson),
    analyze: lens(`${rows} entries read`, 'analyze', list.files[0]),
    diagnose: lens('are unanswered', 'diagnose', list.files[0]),
    'two entries': lens('DNAT lost', 'compare', fixturePath('founding-report.txt')),
    'node -e 0': { command: [process.execPath, '-e', '0'] },
  });
  const ratio = (name, other) => times[name].seconds / times[other].seconds;
  goal('compare, times gawk', ratio('compare', 'gawk'), 0.45);
  goal('compare, MB', times.compare.megabytes, 600);
  goal('full flush, times compare', ratio('full flush', 'compare'), 2.5);
  goal('analyze, times diagnose', ratio('analyze', 'diagnose'), 1.5);
  const startUp = times['two entries'].seconds - times['node -e 0'].seconds;
  goal("two entries, seconds over Node's start", startUp, 0.35);
}
