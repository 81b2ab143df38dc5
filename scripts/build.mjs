// Bundles the entry points into dist/, with the licences of what they include and the manual. `--debug` keeps them readable.
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { addCodeCache } from './code-cache.mjs';
import { noticesOf } from './notices.mjs';
import { ROOT } from './run.mjs';

const debug = process.argv.includes('--debug');
const dist = path.join(ROOT, 'dist');
fs.rmSync(dist, { recursive: true, force: true });

/** @type {import('esbuild').BuildOptions & { metafile: true }} */
const common = {
  absWorkingDir: ROOT,
  outdir: dist,
  bundle: true,
  minify: !debug,
  sourcemap: debug,
  metafile: true,
  legalComments: 'none',
  logLevel: 'warning',
};
/** @type {typeof common} */
const forNode = {
  ...common,
  platform: 'node',
  target: 'node20',
  external: ['vscode'],
  mainFields: ['module', 'main'],
};
const results = await Promise.all([
  build({
    ...forNode,
    entryPoints: { cli: 'src/cli/main.ts' },
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({
    ...forNode,
    entryPoints: {
      extension: 'src/extension/main.ts',
      worker: 'src/worker/main.ts',
      reader: 'src/node/files/reader-thread.ts',
      conclusion: 'src/api/conclusion-thread.ts',
      index: 'src/api/library.ts',
    },
  }),
  build({
    ...common,
    entryPoints: { webview: 'src/webview/main.tsx' },
    target: 'chrome120',
    tsconfig: 'src/webview/tsconfig.json',
    loader: { '.ttf': 'file' },
    assetNames: '[name]',
  }),
]);

if (!debug) await Promise.all([addCodeCache(dist, 'cli'), addCodeCache(dist, 'reader')]);

const bundled = results
  .flatMap(({ metafile }) => Object.values(metafile.outputs))
  .flatMap(({ inputs }) => Object.keys(inputs));
fs.writeFileSync(path.join(dist, 'ThirdPartyNotices.txt'), noticesOf(bundled));

// The extension's own page is a README too, so the manual lies apart, with its links intact.
for (const name of ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', 'docs'])
  fs.cpSync(path.join(ROOT, name), path.join(dist, 'manual', name), { recursive: true });
