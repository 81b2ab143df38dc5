// The commands, up to a report that can be printed in any format.
import {
  analyze,
  describeRestoration,
  diagnose,
  FLAGGED,
  reportDiagnosis,
  reportExplanation,
  type Diagnosis,
  type DiagnoseResult,
  type ExplainResult,
  incidentOf,
  isLostFile,
  InputError,
  lastReading,
  notingEarlierDumps,
  reportAnalysis,
  reportIncident,
  reportEntries,
  reportFlushes,
  reportRestoration,
  restorationOf,
  say,
  reportTraces,
  type TraceResult,
  VERDICTS,
  type AnalyzeResult,
  type CompareResult,
  type FlushesResult,
  type Investigation,
  type KeyedHash,
  type ParseResult,
  type Report,
  type RestoreResult,
  type Result,
} from '../core';
import { secretHash } from '../node/secret';
import { withContextBeside } from './beside';
import { investigate, type HostInput, type HostOptions } from './investigate';

export interface JobResult<Json extends Result = Result> {
  investigation: Investigation;
  report: Report<Json>;
  /** What makes the command line exit with 1. */
  flagged: boolean;
  /** For people, where the result is for a program. */
  note?: string;
}

export type Job<Json extends Result = Result> = (
  inputs: readonly HostInput[],
  options: HostOptions,
) => Promise<JobResult<Json>>;

const hashFor = ({ anonymize }: HostOptions): KeyedHash | undefined =>
  anonymize ? secretHash() : undefined;

const hasWarning = ({ findings }: Diagnosis): boolean =>
  findings.some(({ severity }) => severity === 'warning');

/** Where there are too few dumps, the other may be a file that could not be read. */
function incidentOrCause(investigation: Investigation): ReturnType<typeof incidentOf> {
  try {
    return incidentOf(investigation);
  } catch (error) {
    const lost = investigation.problems.find(isLostFile);
    if (!lost || !(error instanceof InputError)) throw error;
    throw new InputError(
      say(error.sentence.code)`${error.sentence} ${lost.file}: ${lost}`,
      error.file,
    );
  }
}

export const compareJob: Job<CompareResult> = async (dumps, options) => {
  const investigation = await investigate('compare', dumps, options);
  const incident = incidentOrCause(investigation);
  const query = { filter: options.filter ?? '', verdicts: options.all ? VERDICTS : FLAGGED };
  const report = reportIncident(incident, query, hashFor(options));
  return { investigation, report, flagged: report.flagged };
};

export const analyzeJob: Job<AnalyzeResult> = async (dumps, options) => {
  const investigation = notingEarlierDumps(await investigate('analyze', dumps, options));
  const analysis = analyze(investigation);
  const query = { filter: options.filter ?? '', all: options.all };
  const report = reportAnalysis(analysis, query, hashFor(options));
  return { investigation, report, flagged: hasWarning(analysis) };
};

/** With no check, an exit status of 0 would say that all is well. */
function refuseUnchecked({ checks, investigation, conclusion }: Diagnosis): void {
  if (checks.some(({ ran }) => ran)) return;
  const lost = investigation.problems.find(isLostFile);
  if (lost) throw new InputError(lost, lost.file);
  const [first] = conclusion.sentences;
  if (first.code === 'nothing-checked')
    throw new InputError(say(first.code)`${first} Add a dump, such as that of conntrack -L.`);
}

export const diagnoseJob: Job<DiagnoseResult> = async (inputs, options) => {
  const investigation = await investigate('diagnose', inputs, options);
  const diagnosis = diagnose(investigation);
  refuseUnchecked(diagnosis);
  const query = {
    filter: options.filter ?? '',
    all: options.all,
    listsEntries: options.filter !== undefined,
  };
  const report = reportDiagnosis(diagnosis, query, hashFor(options));
  return { investigation, report, flagged: hasWarning(diagnosis) };
};

export const explainJob: Job<ExplainResult> = async (dumps, options) => {
  const investigation = await investigate(
    'analyze',
    dumps,
    await withContextBeside(dumps, options),
  );
  const report = reportExplanation(
    investigation,
    { filter: options.filter ?? '' },
    hashFor(options),
  );
  return { investigation, report, flagged: false };
};

export const traceJob: Job<TraceResult> = async (inputs, options) => {
  const flows = [options.flow ?? []].flat();
  if (flows.length === 0 || flows.some((flow) => typeof flow !== 'string'))
    throw new InputError(
      say('no-flow')`Give a flow to trace, such as 'tcp 10.0.1.5 > 10.96.0.10:443'.`,
    );
  const investigation = await investigate('diagnose', inputs, options);
  const report = reportTraces(investigation, flows, hashFor(options));
  return { investigation, report, flagged: report.flagged };
};

export const parseJob: Job<ParseResult> = async (dumps, options) => {
  const investigation = notingEarlierDumps(await investigate('parse', dumps, options));
  const report = reportEntries(lastReading(investigation), options.filter, hashFor(options));
  return { investigation, report, flagged: false };
};

export const flushesJob: Job<FlushesResult> = async (logs, options) => {
  const investigation = await investigate('flushes', logs, options);
  return { investigation, report: reportFlushes(investigation, hashFor(options)), flagged: false };
};

const NEEDS_REAL_ADDRESSES = say(
  'not-anonymous',
)`A restore script needs the real addresses, so it cannot be anonymised.`;

export const restoreJob: Job<RestoreResult> = async (dumps, options) => {
  if (options.anonymize) throw new InputError(NEEDS_REAL_ADDRESSES);
  const investigation = await investigate('compare', dumps, options);
  const restoration = restorationOf(investigation, { filter: options.filter });
  const note = describeRestoration(restoration);
  return { investigation, report: reportRestoration(restoration), flagged: false, note };
};
