// `npm run pin [-- WORD]`: records today's results, or those whose name holds the word.
import { startVitest } from 'vitest/node';

const [word] = process.argv.slice(2);
await startVitest('test', ['test/pinned'], { run: true, update: true, testNamePattern: word });
