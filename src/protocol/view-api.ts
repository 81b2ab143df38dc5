import * as v from 'valibot';
import type { Completion, Detail, HistoryView, Overview, SharesView, TraceRequest } from '../core';
import {
  CorrectionsSchema,
  ExportChoices,
  KeysSchema,
  LocationSchema,
  QuerySchema,
  SettingsSchema,
  TraceRequestSchema,
  type Inputs,
  type Query,
} from './saved-state';
import type { Page, Traced } from './worker-api';

export interface PanelState {
  /** Names the panel, across reloads too. */
  key: string;
  inputs: Inputs;
  /** What each of the inputs is called. */
  names: string[];
  /** The same, shortened for a tab or a header. */
  titles: string[];
  status: 'reading' | 'ready' | 'failed' | 'cancelled';
  failure?: string;
  /** Counts the results so far. Rows and links of an earlier one are out of date. */
  generation: number;
  /** It stays while the inputs are read again. */
  overview?: Overview;
  /** Where a sample comes from. */
  note?: string;
}

/** What the host calls in the view. */
export interface ViewApi {
  show(state: PanelState): void;
  /** The overview is the one that was shown last. That of a day's recording has megabytes. */
  amend(state: Omit<PanelState, 'overview'>): void;
  /** From 0 to 1, while reading. */
  progress(fraction: number): void;
  select(id: number): void;
  narrow(query: Partial<Query>): void;
  showTrace(request: TraceRequest): void;
}

const Id = v.pipe(v.number(), v.integer(), v.minValue(0));
const LARGEST_PAGE = 500;

/** The arguments of what the view calls in the host. Every call is checked against these. */
export const HOST_CALLS = {
  ready: v.tuple([]),
  page: v.tuple([QuerySchema, Id, v.pipe(Id, v.maxValue(LARGEST_PAGE))]),
  indexOf: v.tuple([QuerySchema, Id]),
  detail: v.tuple([Id]),
  history: v.tuple([Id]),
  trace: v.tuple([TraceRequestSchema]),
  /** The bars for the entries that match a filter. */
  shares: v.tuple([v.string()]),
  complete: v.tuple([v.string()]),
  /** Opens a line. The number is the generation that the link belongs to. */
  reveal: v.tuple([LocationSchema, Id]),
  /** Shows lines in the editors that are visible anyway. */
  follow: v.tuple([v.array(LocationSchema)]),
  focus: v.tuple([KeysSchema]),
  correct: v.tuple([v.object({ settings: SettingsSchema, corrections: CorrectionsSchema })]),
  /** These take the place of an input among the panel's files. */
  removeInput: v.tuple([Id]),
  readWhole: v.tuple([Id]),
  /** When the dumps' files were last written, by the key of their snapshots. */
  modifiedTimes: v.tuple([]),
  /** `hold` keeps what is shown while a recording grows, and `follow` lets it go. */
  act: v.tuple([v.picklist(['addFiles', 'hold', 'follow', 'cancel', 'retry'])]),
  copy: v.tuple([v.string()]),
  copyMarkdown: v.tuple([Id]),
  copyFix: v.tuple([Id]),
  copyDeletion: v.tuple([QuerySchema]),
  /** The key of the snapshot from before the flush. */
  restoreScript: v.tuple([v.string()]),
  export: v.tuple([
    v.object({ query: QuerySchema, ...ExportChoices }),
    v.picklist(['file', 'clipboard']),
  ]),
};

/** Undefined stands for "not now": the inputs are being read, or could not be. */
interface Answers {
  page: Page | undefined;
  indexOf: number | undefined;
  detail: Detail | undefined;
  history: HistoryView | undefined;
  trace: Traced | undefined;
  shares: SharesView | undefined;
  complete: Completion[];
  /** What is wrong with a typed value. Then nothing was changed. */
  correct: string | undefined;
  modifiedTimes: Record<string, string>;
}

export type HostApi = {
  [Name in keyof typeof HOST_CALLS]: (
    ...args: v.InferOutput<(typeof HOST_CALLS)[Name]>
  ) => Name extends keyof Answers ? Promise<Answers[Name]> : unknown;
};
