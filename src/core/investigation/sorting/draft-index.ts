import type { Candidate } from '../inputs/read-file';
import { tellingWords, type Draft } from './draft';
import { Vocabulary } from './vocabulary';

const allWords = ({ words }: Draft): string[] => [...words.nodes, ...words.moments];

function indexed<Key>(
  drafts: readonly Draft[],
  keysOf: (draft: Draft) => Iterable<Key>,
): Map<Key, Draft[]> {
  const index = new Map<Key, Draft[]>();
  for (const draft of drafts) {
    for (const key of keysOf(draft)) {
      const others = index.get(key) ?? [];
      others.push(draft);
      index.set(key, others);
    }
  }
  return index;
}

/** Finds the drafts that a file may belong to, without a pass over a thousand nodes for each file. */
export class DraftIndex {
  private readonly vocabulary: Vocabulary;
  private readonly byWord: ReadonlyMap<string, Draft[]>;
  private readonly byFile: ReadonlyMap<Candidate, Draft[]>;

  constructor(readonly all: readonly Draft[]) {
    this.vocabulary = new Vocabulary(tellingWords(all.map(allWords)));
    this.byWord = indexed(all, (draft) => new Set(allWords(draft)));
    this.byFile = indexed(all, ({ file }) => [file]);
  }

  inText(file: Candidate): readonly Draft[] {
    return this.byFile.get(file) ?? [];
  }

  /** Those whose node and moment its path does not speak against. */
  matching({ trail }: Candidate): readonly Draft[] {
    const named = this.vocabulary.mentionedIn(trail);
    const lists = named.map((word) => this.byWord.get(word) ?? []);
    const [shortest = this.all] = lists.sort((a, b) => a.length - b.length);
    return shortest.filter((draft) => named.every((word) => allWords(draft).includes(word)));
  }
}
