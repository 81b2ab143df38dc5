// What each command takes of the files that were loaded.

export interface Selection {
  /** Of a folder with several nodes, `one` takes the one that the user named, or the fullest. */
  nodes: 'all' | 'one';
  /**
   * What becomes of a text with several tables.
   * - `moments`: a dump each, where they differ in time or place.
   * - `sides`: a dump each if no other text has any, since two are needed.
   * - `joined`: one dump, and a word on it. For a front end that could not offer the others.
   * - `whole`: one dump.
   */
  texts: 'moments' | 'sides' | 'joined' | 'whole';
  /** The lines between the dumps of a pasted session count as a log. */
  readsProse: boolean;
}

export const SELECTIONS = {
  diagnose: { nodes: 'all', texts: 'moments', readsProse: true },
  compare: { nodes: 'one', texts: 'sides', readsProse: true },
  analyze: { nodes: 'one', texts: 'moments', readsProse: false },
  flushes: { nodes: 'one', texts: 'joined', readsProse: false },
  parse: { nodes: 'one', texts: 'whole', readsProse: false },
} as const satisfies Record<string, Selection>;

export type Purpose = keyof typeof SELECTIONS;
