// The package's entry. Whatever it exports is a promise: add, and never rename or remove.
import * as v from 'valibot';
import {
  InputError,
  say,
  resultOf,
  type AnalyzeResult,
  type CompareResult,
  type DiagnoseResult,
  type ExplainResult,
  type FlushesResult,
  type ParseResult,
  type RestoreResult,
  type Result,
  type TraceResult,
} from '../core';
import {
  analyzeJob,
  compareJob,
  diagnoseJob,
  explainJob,
  flushesJob,
  parseJob,
  restoreJob,
  traceJob,
  type JobResult,
} from './jobs';
import type {
  AnalyzeOptions,
  CompareOptions,
  DiagnoseOptions,
  ExplainOptions,
  FlushesOptions,
  Input,
  ParseOptions,
  RestoreOptions,
  TraceOptions,
} from './options';

export { FilterError, FlowError, InputError } from '../core';
export { record } from '../node/record/record';
export type { RecordingNotice, RecordOptions, RecordResult } from '../node/record/types';
export type {
  AnalyzeResult,
  CompareResult,
  DiagnoseResult,
  Entry,
  ExplainResult,
  FindingResult,
  FlushesResult,
  ParseResult,
  RestoreResult,
  TraceResult,
  Verdict,
} from '../core';
export type {
  AnalyzeOptions,
  CompareOptions,
  DiagnoseOptions,
  ExplainOptions,
  FlushesOptions,
  Input,
  ParseOptions,
  RestoreOptions,
  TraceOptions,
};

const INPUTS = v.array(
  v.union([
    v.string(),
    v.object({ name: v.string(), text: v.string() }),
    v.object({ name: v.string(), bytes: v.instance(Uint8Array) }),
  ]),
);

/** A caller in plain JavaScript has no types to stop it, and a source with no content is standard input. */
function checkedInputs(inputs: Input | readonly Input[]): Input[] {
  const checked = v.safeParse(INPUTS, [inputs].flat());
  if (checked.success) return checked.output;
  throw new InputError(say('bad-input')`An input is a path, { name, text } or { name, bytes }.`);
}

async function resultFrom<Json extends Result>(outcome: Promise<JobResult<Json>>): Promise<Json> {
  return resultOf((await outcome).report);
}

/** Compares dumps in order, or the dumps within one text. */
export async function compare(
  dumps: Input | readonly Input[],
  options: CompareOptions = {},
): Promise<CompareResult> {
  return resultFrom(compareJob(checkedInputs(dumps), options));
}

/** Says what is odd in one dump. */
export async function analyze(
  dump: Input | readonly [Input],
  options: AnalyzeOptions = {},
): Promise<AnalyzeResult> {
  return resultFrom(analyzeJob(checkedInputs(dump), options));
}

/** Names the cause, from whatever was collected. */
export async function diagnose(
  inputs: Input | readonly Input[],
  options: DiagnoseOptions = {},
): Promise<DiagnoseResult> {
  return resultFrom(diagnoseJob(checkedInputs(inputs), options));
}

/** Gives each entry with its names, and the rules behind its NAT. */
export async function explain(
  dump: Input | readonly [Input],
  options: ExplainOptions = {},
): Promise<ExplainResult> {
  return resultFrom(explainJob(checkedInputs(dump), options));
}

/** Follows connections there and back, and says where each stops. */
export async function trace(
  inputs: Input | readonly Input[],
  options: TraceOptions,
): Promise<TraceResult> {
  return resultFrom(traceJob(checkedInputs(inputs), { ...options }));
}

/** Gives every entry that was read. */
export async function parse(
  dump: Input | readonly [Input],
  options: ParseOptions = {},
): Promise<ParseResult> {
  return resultFrom(parseJob(checkedInputs(dump), options));
}

/** Lists the flushes that logs speak of. */
export async function flushes(
  logs: Input | readonly Input[],
  options: FlushesOptions = {},
): Promise<FlushesResult> {
  return resultFrom(flushesJob(checkedInputs(logs), options));
}

/** Writes a shell script that puts back the entries of a dump from before a flush. */
export async function restore(
  dumps: Input | readonly Input[],
  options: RestoreOptions = {},
): Promise<RestoreResult> {
  return resultFrom(restoreJob(checkedInputs(dumps), options));
}
