// Vitest's module runner turns each use of an import into a lookup, and loads a thousand files in
// each worker. So the tests get the source as the product does: bundled, and run by Node itself.
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './files.mjs';

const BUNDLED = path.join(ROOT, '.cache', 'bundled-source', String(process.pid));
/** What imports `vscode` stays with the runner, which can mock it. */
const SOURCE_IMPORT = /(?<=from ')(?:\.\.\/)+src\/(?!extension\/)[^']+/g;
const FOR_COMMONJS = `import { createRequire } from 'node:module';
const require = createRequire(import.meta.url);`;

const moduleOf = (specifier) => specifier.replace(/^(?:\.\.\/)+src\//, '');

/** Bundles each module that these files import, and gives the plugin that leads their imports there. */
export async function bundledSource(files) {
  const texts = files.map((file) => fs.readFileSync(path.join(ROOT, file), 'utf8'));
  const specifiers = new Set(texts.flatMap((text) => text.match(SOURCE_IMPORT) ?? []));
  const modules = new Set([...specifiers].map(moduleOf));
  process.once('exit', () => fs.rmSync(BUNDLED, { recursive: true, force: true }));
  await build({
    entryPoints: [...modules].map((name) => ({ in: path.join(ROOT, 'src', name), out: name })),
    outdir: BUNDLED,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    // The entry points share one copy of each module.
    splitting: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    sourcemap: true,
    sourcesContent: false,
    banner: { js: FOR_COMMONJS },
    define: { __dirname: 'import.meta.dirname' },
  });
  return {
    name: 'bundled-source',
    enforce: 'pre',
    config: () => ({ test: { server: { deps: { external: [/\/bundled-source\//] } } } }),
    resolveId: (id) => (specifiers.has(id) ? path.join(BUNDLED, `${moduleOf(id)}.mjs`) : undefined),
  };
}
