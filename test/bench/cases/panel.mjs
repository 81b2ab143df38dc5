// The comparison panel, in a real VS Code.
import { run } from '../../../scripts/run.mjs';
import { measurePanel } from '../panel.mjs';

export default async function ({ folder, dumps, comparing, measure, goal }) {
  run(process.execPath, ['scripts/package.mjs'], { stdio: 'ignore' });
  const pair = dumps('list');
  const { compare } = measure({ compare: comparing(pair) }, 3);
  const panel = await measurePanel(folder, pair);
  goal('first rows, times the command line', panel.firstRows / 1000 / compare.seconds, 2.2);
  goal('slowest filter or sort, ms', panel.query, 450);
  goal('slowest page, ms', panel.page, 50);
  goal('longest wait for the extension host, ms', panel.blocked, 150);
}
