// `npm run lint`. The slow tools keep a cache in .cache/lint. `--fresh` empties ESLint's first.
import fs from 'node:fs';
import path from 'node:path';
import { ROOT, runSideBySide } from './run.mjs';

const CACHE = '.cache/lint';

// As in vitest.config.mjs, inlining costs more than it saves.
const NODE = 'node --no-turbo-inlining';
// TypeScript 7 checks six times faster. ESLint, the library's types and AssemblyScript's still need 5.
const TSC = 'node node_modules/typescript-native/bin/tsc';
const OLD_TSC = 'node node_modules/typescript/bin/tsc';

// The slowest comes first.
const STEPS = [
  `${NODE} node_modules/eslint/bin/eslint.js . --cache --cache-strategy content --cache-location ${CACHE}/eslint`,
  `${NODE} node_modules/prettier/bin/prettier.cjs --check . --cache --cache-strategy content --cache-location ${CACHE}/prettier`,
  `npm exec -- depcruise src --cache ${CACHE}/imports`,
  ...['.', 'src/core', 'src/webview'].map((project) => `${TSC} -p ${project}`),
  `${OLD_TSC} -p src/core/scan/assembly`,
  'node scripts/build-scanner.mjs --check',
];

// ESLint looks again only at a changed file, though a change of types elsewhere can fault it too.
if (process.argv.includes('--fresh')) fs.rmSync(path.join(ROOT, CACHE, 'eslint'), { force: true });
await runSideBySide(STEPS);
