import type { EntryHints, EntryNote, Inspection, Location, RuleLens, Source } from '../core';

/** A text in an editor. The source's name is its path or, if it has none, its URI. */
export interface OpenText {
  source: Source;
  /** Where it is saved, if on this machine's disk. Its context lies beside that. */
  path?: string;
  /** Changes whenever the text may have. */
  revision: string;
}

/** What is known of a dump in an editor, or why it could not be read. */
export type InspectionOrRefusal = Inspection | { refusal: string };

/** The editors' worker holds the texts that are open, by name. */
export interface EditorApi {
  /** Reads again only if the text or a file beside it has changed. */
  inspect(text: OpenText): Promise<InspectionOrRefusal>;
  /** For a dump that holds rules, or for rules that lie beside a dump. */
  ruleLenses(text: OpenText, isDump: boolean): Promise<RuleLens[]>;
  entryNote(location: Location): EntryNote | undefined;
  entryHints(file: string, lines: number[]): EntryHints | undefined;
  /** The lines of the same connection in every zone. */
  sameConnection(location: Location): number[];
  forget(name: string): void;
}
