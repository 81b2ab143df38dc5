// The nodes of a cluster, and the captures of one node, list mostly the same rules.
import { detached } from '../../base/words';
import type { Rule } from './model';
import type { SyntaxNotes } from './reading';

/** As many as one listing may have. Past this, all are forgotten. */
const MOST_KNOWN = 250_000;

type ReadRule = (text: string, line: number, notes: SyntaxNotes) => Rule;

/** Reads each text once. Its rules then share their steps, which nothing may change. */
export function readingOnce(read: ReadRule): ReadRule {
  const known = new Map<string, Rule>();
  return (text, line, notes) => {
    const same = known.get(text);
    if (same) return { ...same, line };
    const faults: string[] = [];
    const own = detached(text);
    const rule = read(own, line, {
      notUnderstood(at, words) {
        faults.push(words);
        return notes.notUnderstood(at, words);
      },
    });
    if (known.size >= MOST_KNOWN) known.clear();
    // Each listing is to be told of its own faults.
    if (faults.length === 0) known.set(own, { ...rule });
    return rule;
  };
}
