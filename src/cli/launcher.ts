// Compiling the program takes longer than a small job does. So the build saves what V8 compiled of
// it in a file beside. Without that file, or on another version of Node, V8 compiles as usual.
import fs from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';

/** Filled in by scripts/code-cache.mjs. The program is a function expression. */
declare const PROGRAM_NAME: string;

const filename = path.join(__dirname, `${PROGRAM_NAME}.js`);
const cache = path.join(__dirname, `${PROGRAM_NAME}.cache`);
const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
const script = new Script(fs.readFileSync(filename, 'utf8'), { filename, cachedData });
const run = script.runInThisContext() as (
  load: NodeJS.Require,
  folder: string,
  module: object,
) => void;
run(require, __dirname, {});
