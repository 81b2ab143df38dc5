// What `--format json` prints and the library returns. docs/report.schema.json says the same.
// Fields are only ever added. A value that is not known is left out.
import type { Location } from '../base/problem';
import type { DumpDoubt } from '../compare/evidence/doubts';
import type { FlushStatus } from '../compare/links/status';
import type { Tone } from '../compare/outcome';
import type { ChangeName } from '../compare/pairing/changes';
import type { Verdict } from '../compare/verdicts/verdicts';
import type { RulesVerdict } from '../explain/rule-check';
import type { Strength } from '../logs/flush';
import type { LeftOutReason } from '../restore/reasons';
import type { Entry } from '../table/entry';
import type { Scope } from '../table/scope';
import type { Direction, Step, StepName, TraceVerdict } from '../trace/model';

export const SCHEMA_VERSION = 1;

/** Something that looked like input and was not read, or a caveat on the result. */
export interface ProblemResult {
  file: string;
  line?: number;
  code?: string;
  message: string;
}

/** What every result has. */
export interface Result {
  schemaVersion: typeof SCHEMA_VERSION;
  problems: ProblemResult[];
}

export interface DumpInputResult {
  file: string;
  lines: number;
  entries: number;
  /** Lines that looked like entries and could not be read. */
  unread: number;
  /** Lines of prose, prompts and the like. */
  otherLines: number;
}

export interface LogInputResult {
  file: string;
  lines: number;
  matches: number;
  /** ISO 8601, as all times are. Without `Z`, a wall-clock time whose zone was not printed. */
  first?: string;
  last?: string;
  hosts: string[];
}

/** What was read. */
export interface InputsResult {
  inputs: DumpInputResult[];
  logs: LogInputResult[];
}

export interface FlushResult {
  strength: Strength;
  /** Null: not limited to a zone. */
  zone: number | null;
  time: string | null;
  summary: string;
  /** Empty: it was inferred from the dumps. */
  lines: Location[];
  /** What narrows it beyond its zone. */
  scope?: Omit<Scope, 'zone'>;
  host?: string;
  source: string;
  yearAssumed?: boolean;
  /** This field and those after it come from comparisons only. */
  status?: FlushStatus;
  flagged?: number;
  reasons?: string[];
  /** Seconds before the second dump. */
  age?: number;
}

export interface FlowResult {
  verdict: Verdict;
  summary: string;
  before: Entry | null;
  after: Entry[];
  /** Indexes into the result's `flushes`. */
  flushes: number[];
  changes: ChangeName[];
  /** From 0 to 1. It orders the flows at risk, and is no probability. */
  risk?: number;
  /** The event in which the connection was picked up mid-stream. */
  pickup?: Entry & { file: string };
  /** By address, for those that have a name. */
  names?: Record<string, string>;
}

export interface DumpResult {
  file: string;
  line?: number;
  entries: number;
  host?: string;
  time?: string;
}

export interface StepResult {
  before: string;
  after: string;
  counts: Record<Verdict, number>;
  /** `doubt`: these two dumps cannot tell. `clear`: they can, and nothing is flagged. */
  tone: Tone;
  /** The rest of the result is about this step. */
  reported: boolean;
  /** What a filter finds in a step that is not the reported one: the first 1,000 flows. */
  matches?: { count: number; flows: FlowResult[]; flushes: FlushResult[] };
}

export interface CompareResult extends Result, InputsResult {
  conclusion: string;
  counts: Record<Verdict, number>;
  replySourceChanged: number;
  before: DumpResult;
  after: DumpResult;
  /** Seconds from the first dump to the second; negative in the wrong order. */
  interval?: number;
  doubts: { kind: DumpDoubt['kind']; reason: string }[];
  /** With three dumps or more. */
  steps?: StepResult[];
  /** With three dumps or more: the first compared with the last. */
  overall?: StepResult;
  flushes: FlushResult[];
  flows: FlowResult[];
}

export interface NamedEntry extends Entry {
  /** Where a result is about several files. */
  file?: string;
  /** By address, for those that have a name: `shop/db`. */
  names?: Record<string, string>;
}

export interface EvidenceResult extends Location {
  why?: string;
}

/** One cause. */
export interface FindingResult {
  code: string;
  severity: 'warning' | 'info';
  message: string;
  /** What to check next. */
  next: string;
  node?: string;
  /** Where on their way its connections stop. */
  step?: StepName;
  direction?: Direction;
  /** It happened between these times. */
  from?: string;
  to?: string;
  /** The number of its entries, which `filter` lists. */
  count: number;
  /** A connection that has entries in several zones or on several nodes counts once. */
  connectionCount: number;
  filter: string;
  /** The dump that `lines` are in. */
  file?: string;
  /** The lines of its first entries. */
  lines: number[];
  evidence: EvidenceResult[];
  /** The entries that its own are set against. */
  related: Required<EvidenceResult>[];
  /** The findings that it explains, and so has taken in. */
  symptoms: { code: string; message: string }[];
  /** Lines for a shell, which delete all of its entries and no other. */
  fix?: string[];
  /** Each as its client dialled it, at the first hop. 1,000 at most, unless all are asked for. */
  connections: (NamedEntry & { file: string; isSocket?: true })[];
  /** Indexes into the result's `flushes`. */
  flushes: number[];
}

export interface CheckResult {
  code: string;
  title: string;
  ran: boolean;
  /** What it lacked. If it ran all the same, it saw only some cases. */
  needs?: string;
  /** The nodes that lacked it, where others did not. */
  lackingNodes?: string[];
  /** How many of its findings, the smallest, are not listed. */
  unlisted?: number;
}

export interface FindingsResult {
  conclusion: string;
  findings: FindingResult[];
  /** For the conclusion's connections, where no cause is known. The likeliest first. */
  suspects: { step: StepName; direction: Direction; message: string; test: string }[];
  checks: CheckResult[];
  /** Commands that collect what the checks lacked. */
  collect: string[];
  /** Each entry in words, where there are only a few. */
  told: (Location & { summary: string })[];
  flushes: FlushResult[];
}

export interface NodeResult {
  name: string;
  /** Earliest first. One that has no `entries` is context with no dump. */
  snapshots: { file: string; line?: number; time?: string; entries?: number; context: string[] }[];
}

/** What was read, and how it was sorted. */
export interface InvestigationResult extends InputsResult {
  nodes: NodeResult[];
  unused: { file: string; why: string }[];
}

export interface DiagnoseResult extends Result, FindingsResult, InvestigationResult {
  /** These two come with a filter. */
  entryCount?: number;
  entries?: NamedEntry[];
}

export interface RulesResult {
  verdict: RulesVerdict;
  /** The NAT rules that decided. */
  lines: Location[];
  /** For `unknown`: what it depends on, and the command whose output would settle it. */
  unknown?: string;
  needs?: string;
}

export interface ExplainedEntry extends Required<Pick<NamedEntry, 'file' | 'names'>>, Entry {
  summary: string;
  /** Left out with no rules, and in a zone that they do not serve. */
  rules?: RulesResult;
}

export interface ExplainResult extends Result, InvestigationResult {
  conclusion: string;
  entries: ExplainedEntry[];
}

/** One thing that one node does to a packet. */
export interface TraceStepResult {
  node: string;
  direction: Direction;
  step: StepName;
  outcome: Step['outcome'];
  message: string;
  /** The line that decides comes first. */
  lines: EvidenceResult[];
  /** Of an unknown step: a read-only command whose output would settle it. */
  test?: string;
}

export interface TraceResult extends Result, InvestigationResult {
  conclusion: string;
  /** In the order of the flows. */
  traces: {
    flow: string;
    verdict: TraceVerdict;
    message: string;
    steps: TraceStepResult[];
    /** For `stops` and `partly`. */
    stop?: TraceStepResult;
    /** For `unknown`: the step that leaves it open. */
    open?: TraceStepResult;
  }[];
}

export interface BarResult {
  label: string;
  filter: string;
  count: number;
  note?: string;
}

export interface AnalyzeResult extends Result, FindingsResult, InputsResult {
  breakdowns: { title: string; bars: BarResult[]; distinct: number }[];
  vips: (BarResult & { backends: BarResult[]; backendCount: number })[];
  vipCount: number;
  /** With a filter. */
  entries?: NamedEntry[];
}

export interface ParseResult extends Result, InputsResult {
  entries: Entry[];
}

export interface FlushesResult extends Result, InputsResult {
  flushes: FlushResult[];
}

export interface RestoreResult extends Result, InputsResult {
  conclusion: string;
  /** Where an input names it. */
  node?: string;
  /** The dump that the entries are taken from, and the last one after it. */
  before: DumpResult;
  after?: DumpResult;
  /** The script leaves out more of these, if the table or the node gives it a reason to. */
  putBack: Entry[];
  leftOut: { entry: Entry; reason: LeftOutReason; why: string }[];
  script: string;
}
