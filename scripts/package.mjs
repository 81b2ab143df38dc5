// Builds the extension and packs it as a .vsix in the project's root.
import { ensureDependencies, npm, run, VSIX } from './run.mjs';

ensureDependencies();
run(process.execPath, ['scripts/build.mjs']);
// With no repository, an extension's page can have no pictures or relative links. So it is a short
// one of its own, and the manual is in the package.
npm([
  'exec',
  '--',
  'vsce',
  'package',
  '--no-dependencies',
  '--allow-missing-repository',
  '--readme-path',
  'media/extension-page.md',
  '--out',
  VSIX,
]);
