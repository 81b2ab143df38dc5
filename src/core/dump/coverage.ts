import { say, type Sentence } from '../base/sentence';
import type { Shortfall } from '../base/source';

/** What a text's rows are, when they are not the table at one moment. */
export type NotSnapshot = 'events' | 'deleted';

/** How much of a table a dump shows. With neither field, it shows all. */
export interface DumpCoverage {
  partial?: Shortfall;
  notSnapshot?: NotSnapshot;
}

// Each of these ends a sentence whose subject is the dump.

export function describeShortfall(shortfall: Shortfall): Sentence {
  const words = say(`dump-${shortfall.kind}`);
  switch (shortfall.kind) {
    case 'cut':
      return words`is cut short`;
    case 'filtered':
      return words`was filtered or cut`;
    case 'tail':
      return words`is only the tail that sos kept of a longer one`;
    case 'clipped':
      return words`has its lines cut off at column ${shortfall.column}`;
  }
}

export function describeNotSnapshot(kind: NotSnapshot): Sentence {
  const words = say(`dump-${kind}`);
  if (kind === 'events') return words`holds conntrack -E events, not a snapshot of the table`;
  return words`holds the output of conntrack -D, which lists what was removed and not what is there`;
}

export function whyNotWhole({ partial, notSnapshot }: DumpCoverage): Sentence | undefined {
  if (notSnapshot) return describeNotSnapshot(notSnapshot);
  return partial && describeShortfall(partial);
}
