// Compiling the program takes longer than a small job does. So the build puts the program in here
// as text, and saves what V8 compiled of it in a file beside. Without that file, or on another
// version of Node, V8 compiles as usual.
import fs from 'node:fs';
import path from 'node:path';
import { Script } from 'node:vm';

/** Both are filled in by scripts/code-cache.mjs. The program is a function expression. */
declare const PROGRAM: string;
declare const CACHE_NAME: string;

const cache = path.join(__dirname, CACHE_NAME);
const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
const script = new Script(PROGRAM, { filename: __filename, cachedData });
const run = script.runInThisContext() as (
  load: NodeJS.Require,
  folder: string,
  module: object,
) => void;
run(require, __dirname, {});
