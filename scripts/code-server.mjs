// Installs code-server, a real VS Code that runs in a browser, into .cache/ for `npm start` and the end-to-end tests.
import fs from 'node:fs';
import path from 'node:path';
import { npm, ROOT } from './run.mjs';

/** It runs on Node 20, and is VS Code 1.100, the oldest that the extension supports. */
const VERSION = '4.100.3';

/** @returns {string} the script that starts it */
export function ensureCodeServer() {
  const cache = path.join(ROOT, '.cache', `code-server-${VERSION}`);
  const home = path.join(cache, 'node_modules', 'code-server');
  const installed = path.join(cache, `installed-for-node-${process.versions.modules}`);
  if (!fs.existsSync(installed)) {
    console.log(`Installing code-server ${VERSION} into ${cache} (about 300 MB, once).`);
    fs.mkdirSync(cache, { recursive: true });
    fs.writeFileSync(path.join(cache, 'package.json'), '{ "private": true }\n');
    // Its own install script stops as root and downloads ripgrep, which nothing here needs.
    const quietly = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
    npm(['install', ...quietly, `code-server@${VERSION}`], { cwd: cache });
    for (const part of ['lib/vscode', 'lib/vscode/extensions']) npm(['install', ...quietly, '--omit=dev'], { cwd: path.join(home, part) });
    npm(['rebuild', 'argon2', '--loglevel=error'], { cwd: cache, env: { ...process.env, npm_config_build_from_source: 'true' } });
    fs.writeFileSync(installed, '');
  }
  return path.join(home, 'out', 'node', 'entry.js');
}
