// Compiles the fast path's AssemblyScript to src/core/scan/compiled.ts. That file is committed, so
// the source runs with no build. `--check` fails if it is out of date.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from './run.mjs';

const FOLDER = path.join(ROOT, 'src', 'core', 'scan');
const COMPILED = path.join(FOLDER, 'compiled.ts');
const OPTIONS = ['-O3', '--runtime', 'stub', '--importMemory', '--noExportMemory', '--noAssert'];
const BYTES_PER_LINE = 24;

const compiler = path.join(ROOT, 'node_modules', 'assemblyscript', 'bin', 'asc.js');
const wasm = path.join(ROOT, '.cache', 'rows.wasm');
const args = [compiler, 'assembly/rows.ts', '--outFile', wasm, ...OPTIONS];
execFileSync(process.execPath, args, { cwd: FOLDER, stdio: 'inherit' });
const bytes = [...fs.readFileSync(wasm)];

const lines = [];
for (let at = 0; at < bytes.length; at += BYTES_PER_LINE) {
  lines.push(`  ${bytes.slice(at, at + BYTES_PER_LINE).join(',')},`);
}
const text = `// Made from assembly/rows.ts by \`npm run build:scanner\`. Do not edit.
// prettier-ignore
export const COMPILED = new Uint8Array([
${lines.join('\n')}
]);
`;

if (!process.argv.includes('--check')) fs.writeFileSync(COMPILED, text);
else if (fs.readFileSync(COMPILED, 'utf8') !== text) {
  throw new Error('src/core/scan/compiled.ts is out of date. Run `npm run build:scanner`.');
}
