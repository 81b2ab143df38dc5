import type {
  Anchor,
  Completion,
  Detail,
  EntryHints,
  EntryNote,
  EntryRow,
  FlaggedLine,
  FlowRow,
  FlushLine,
  FlushView,
  Format,
  Location,
  HistoryView,
  Overview,
  PlacedFindings,
  SharesView,
  Source,
  TraceRequest,
  TraceView,
  Verdict,
} from '../core';
import type { ChatApi } from './chat-tools';
import type { EditorApi } from './editor-api';
import type { Input, Inputs, Query } from './saved-state';

export interface OpenInput {
  source: Source;
  role?: Input['role'];
  /** Why its text could not be had. */
  lost?: string;
}

export interface OpenRequest extends Omit<Inputs, 'files'> {
  inputs: OpenInput[];
  /** By path, the texts that differ from their files. */
  unsaved: Record<string, string>;
}

export interface Opened {
  overview: Overview;
  marks: FlaggedLine[];
  lenses: FlushLine[];
}

export type Row = FlowRow | EntryRow;

export interface ListSummary {
  /** Rows in the whole list, headings included. */
  total: number;
  /** Flows or entries that match. */
  matches: number;
  /** The flows that match the filter, whether or not a toggle hides them. */
  byVerdict?: Record<Verdict, number>;
}

/** What is wrong with a typed text, and where. */
export interface Mistake {
  message: string;
  offset: number;
  length: number;
}

export type Page = (ListSummary & { rows: Row[] }) | { mistake: Mistake };

export type Traced = TraceView | { mistake: Mistake };

export interface ExportRequest {
  query: Query;
  format: Format;
  anonymize: boolean;
  /** In a diagnosis: what is listed, and not the diagnosis itself. */
  listOnly: boolean;
}

/** The commands that delete some entries. */
export interface Fix {
  text: string;
  /** "50 commands" */
  about: string;
}

export interface RestoreScript {
  /** Undefined if there is nothing to put back. */
  script?: string;
  /** How many connections it covers, and on which node. */
  about: string;
}

/** A panel's worker holds one result. A call fails with a message that is fit for the user. */
export interface PanelApi {
  /** `found`: the files that lay in folders. */
  open(request: OpenRequest): Promise<Opened & { found: { name: string; path: string }[] }>;
  focus(keys: string[]): Opened;
  page(query: Query, start: number, count: number): Page;
  /** The place of a flow or entry in a list, or -1. */
  indexOf(query: Query, id: number): number;
  detail(id: number): Detail;
  trace(request: TraceRequest): Traced;
  /** The connection of the entry or socket on a line, as it is typed. */
  flowAt(location: Location): string | undefined;
  complete(typed: string): Completion[];
  history(id: number): HistoryView;
  shares(filter: string): SharesView | undefined;
  /** The flow or entry that starts on a line. */
  idAt(location: Location): number | undefined;
  flushesAt(location: Location): (FlushView & { flows: (Location & { summary: string })[] })[];
  noteAt(location: Location): EntryNote | undefined;
  findingsIn(file: string): PlacedFindings | undefined;
  hintsAt(file: string, lines: number[]): EntryHints;
  anchorAt(location: Location): Anchor | undefined;
  findAnchor(anchor: Anchor, was: Location): number | undefined;
  fix(finding: number): Fix;
  /** Of the entries that are listed. */
  deletion(query: Query): Fix;
  /** `from`: the key of the snapshot to take the entries from. */
  restore(from: string | undefined): RestoreScript;
  report(request: ExportRequest): string;
  saveReport(request: ExportRequest, path: string): Promise<void>;
}

export type WorkerApi = PanelApi & EditorApi & ChatApi;

export interface WorkerEvents {
  /** From 0 to 1. */
  progress(fraction: number): void;
}
