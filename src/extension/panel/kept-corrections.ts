import * as v from 'valibot';
import type * as vscode from 'vscode';
import {
  CorrectionsSchema,
  SettingsSchema,
  type Input,
  type Inputs,
} from '../../protocol/saved-state';
import type { PanelState } from '../../protocol/view-api';

const STORAGE_KEY = 'corrections';
/** Nothing tells us when a folder is deleted, so the oldest records drop out. */
const MOST_RECORDS = 200;

const RecordsSchema = v.fallback(
  v.array(v.object({ uri: v.string(), settings: SettingsSchema, corrections: CorrectionsSchema })),
  [],
);

type Corrected = Pick<Inputs, 'settings' | 'corrections'>;

/**
 * What the user corrected in a folder or an archive, for the next panel on it. Loose files have
 * none: their names are used again for other dumps.
 */
export class KeptCorrections {
  constructor(private readonly storage: vscode.Memento) {}

  of(files: readonly Input[]): Corrected | undefined {
    return this.records().find((record) => files.some(({ uri }) => uri === record.uri));
  }

  keep({ inputs, overview }: PanelState): void {
    const { files, settings, corrections } = inputs;
    const found = overview?.inputs.files.filter((file) => file.found) ?? [];
    const folders = new Set(found.map(({ input }) => input));
    const known = this.records();
    // With no result, as after a correction that went wrong, only the records say what is a folder.
    const uris = files
      .map(({ uri }) => uri)
      .filter((uri, input) => folders.has(input) || known.some((record) => record.uri === uri))
      .filter((uri) => uri.startsWith('file:'));
    const { timezone, year } = settings;
    const own = uris.map((uri) => ({ uri, settings: { timezone, year }, corrections }));
    const others = known.filter(({ uri }) => !uris.includes(uri));
    void this.storage.update(STORAGE_KEY, [...own, ...others].slice(0, MOST_RECORDS));
  }

  private records(): v.InferOutput<typeof RecordsSchema> {
    return v.parse(RecordsSchema, this.storage.get(STORAGE_KEY));
  }
}
