// `npm run lint`. Each tool keeps a cache in .cache/lint, which `--fresh` empties first.
import fs from 'node:fs';
import path from 'node:path';
import { ROOT, runSideBySide } from './run.mjs';

const CACHE = '.cache/lint';

/** @type {(project: string, name: string) => string} */
const types = (project, name) =>
  `tsc -p ${project} --incremental --tsBuildInfoFile ${CACHE}/${name}.tsbuildinfo`;

// The slowest comes first.
const STEPS = [
  `eslint . --cache --cache-strategy content --cache-location ${CACHE}/eslint`,
  types('.', 'node'),
  `prettier --check . --cache --cache-strategy content --cache-location ${CACHE}/prettier`,
  types('src/core', 'core'),
  types('src/webview', 'webview'),
  types('src/core/scan/assembly', 'assembly'),
  'node scripts/build-scanner.mjs --check',
  `depcruise src --cache ${CACHE}/imports`,
];

// ESLint looks again only at a changed file, though a change of types elsewhere can fault it too.
if (process.argv.includes('--fresh'))
  fs.rmSync(path.join(ROOT, CACHE), { recursive: true, force: true });
await runSideBySide(STEPS.map((step) => `npm exec -- ${step}`));
