// Results in few lines, for a model. Each fact cites its file and line, and each cut list says so.
import {
  connectionLine,
  counted,
  describeProblem,
  digits,
  InputError,
  printable,
  printEntry,
  say,
  type CompareResult,
  type DiagnoseResult,
  type ExplainResult,
  type FindingResult,
  type FlowResult,
  type Location,
  type NamedEntry,
  type Problem,
  type Report,
  type TraceResult,
} from '../../core';

const MOST_FINDINGS = 5;
const MOST_FLOWS = 10;
const MOST_STEPS = 40;
const MOST_CITED = 4;
/** A line may quote a file, and a file's line can be a megabyte long. */
const LONGEST_LINE = 900;

const place = ({ file, line }: Location): string => `${file}:${line}`;

function answerOf(lines: readonly (string | false | undefined)[]): string {
  const cut = (line: string): string =>
    line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
  return lines.flatMap((line) => (line ? printable(cut(line)) : [])).join('\n');
}

function firstOf<Item>(items: Iterable<Item>, most: number): Item[] {
  const first: Item[] = [];
  for (const item of items) {
    if (first.push(item) === most) break;
  }
  return first;
}

/** The first lines of a list, and how many are left out. */
function capped(lines: readonly string[], most: number): string[] {
  const left = lines.length - most;
  return left > 0 ? [...lines.slice(0, most), `(${digits(left)} more are not shown)`] : [...lines];
}

function problemLines(problems: readonly Problem[]): string[] {
  const lines = problems.map((problem) => `Problem with the input: ${describeProblem(problem)}`);
  return capped(lines, MOST_CITED);
}

function namesOf({ names = {} }: Pick<NamedEntry, 'names'>): string {
  const pairs = Object.entries(names).map(([address, name]) => `${address} is ${name}`);
  return pairs.length > 0 ? ` (${pairs.join(', ')})` : '';
}

function fixLine({ fix }: FindingResult): string | undefined {
  if (!fix) return undefined;
  const where = 'The user gets them from "Conntrack: Diagnose". They change the node.';
  const commands = `${counted(fix.length, 'line')} of commands`;
  return `Fix: deleting these entries mends it, with ${commands}. ${where}`;
}

function findingLines(finding: FindingResult, index: number): (string | undefined)[] {
  const { severity, code, message, evidence, next, connections, count } = finding;
  const cited = evidence.map(
    (line) => `Evidence: ${place(line)}${line.why ? `: ${line.why}` : ''}`,
  );
  const example = connections.at(0);
  return [
    `Finding ${index + 1}, ${severity} ${code}: ${message}`,
    ...capped(cited, MOST_CITED),
    example && `Example: ${place(example)}: ${connectionLine(example)}`,
    count > 0
      ? `The filter "finding == ${index + 1}" lists its entries (${digits(count)}).`
      : undefined,
    `Next: ${next}`,
    fixLine(finding),
  ];
}

function uncheckedLines(checks: DiagnoseResult['checks']): string[] {
  const needs = new Set(checks.flatMap((check) => check.needs ?? []));
  return [...needs].map((need) => {
    const codes = checks.filter((check) => check.needs === need).map(({ code }) => code);
    return `Not checked in full, for lack of ${need}: ${codes.join(', ')}.`;
  });
}

export function diagnosisAnswer(report: Report<DiagnoseResult>): string {
  const result = report.json();
  const findings = [...result.findings];
  const unlisted = findings.slice(MOST_FINDINGS).map(({ severity, code }) => `${severity} ${code}`);
  const nodes = [...result.nodes].map(
    ({ name, snapshots }) => `${name} (${counted(snapshots.length, 'snapshot')})`,
  );
  return answerOf([
    result.conclusion,
    ...findings.slice(0, MOST_FINDINGS).flatMap(findingLines),
    unlisted.length > 0 && `More findings, not shown: ${unlisted.join(', ')}.`,
    ...[...result.told].map((entry) => `${place(entry)}: ${entry.summary}`),
    ...uncheckedLines([...result.checks]),
    `Read: ${capped(nodes, MOST_FLOWS).join(', ')}.`,
    ...problemLines(report.problems),
  ]);
}

function flowLine(flow: FlowResult, files: Pick<CompareResult, 'before' | 'after'>): string {
  const places = [
    ...(flow.before ? [{ file: files.before.file, line: flow.before.line }] : []),
    ...flow.after.map(({ line }) => ({ file: files.after.file, line })),
  ];
  return `${places.map(place).join(', ')}: ${flow.verdict}: ${flow.summary}${namesOf(flow)}`;
}

export function comparisonAnswer(report: Report<CompareResult>): string {
  const result = report.json();
  const counts = Object.entries(result.counts).filter(([, count]) => count > 0);
  const tally = counts.map(([verdict, count]) => `${digits(count)} ${verdict}`);
  const linked = [...result.flushes].filter(({ status }) => status === 'linked');
  const flushLines = linked.map(({ summary, lines }) =>
    ['Flush:', summary, ...lines.slice(0, MOST_CITED).map(place)].join(' '),
  );
  const flows = firstOf(result.flows, MOST_FLOWS + 1);
  return answerOf([
    result.conclusion,
    `Flows: ${tally.join(', ') || 'none'}.`,
    ...capped(flushLines, MOST_CITED),
    ...flows.slice(0, MOST_FLOWS).map((flow) => flowLine(flow, result)),
    flows.length > MOST_FLOWS &&
      `Only the ${MOST_FLOWS} worst flows are shown. A filter narrows them.`,
    flows.length === 0 && 'No flow is listed: none is flagged, or none matches the filter.',
    ...problemLines(report.problems),
  ]);
}

export function listAnswer(report: Report<DiagnoseResult>, limit: number): string {
  const { entries = [], entryCount = 0 } = report.json();
  const shown = firstOf(entries, limit);
  const lineOf = (entry: NamedEntry): string =>
    `${entry.file}:${entry.line}: ${printEntry(entry)}${namesOf(entry)}`;
  return answerOf([
    `${counted(entryCount, 'entry matches', 'entries match')}.`,
    shown.length < entryCount && `Only the first ${shown.length} are shown.`,
    ...shown.map(lineOf),
    ...problemLines(report.problems),
  ]);
}

export function entryAnswer(report: Report<ExplainResult>, line: number): string {
  const { entries, conclusion } = report.json();
  const [entry, other] = firstOf(entries, 2);
  if (!entry || other) {
    const advice = 'Give one dump, and a line that conntrack_list_entries has cited.';
    throw new InputError(say('no-entry')`No single entry starts on line ${line}. ${advice}`);
  }
  const { summary, rules } = entry;
  return answerOf([
    `${place(entry)}: ${printEntry(entry)}${namesOf(entry)}`,
    summary,
    conclusion,
    ...(rules?.lines ?? []).map((rule) => `Deciding rule: ${place(rule)}`),
    rules?.needs && `The output of this command would settle it: ${rules.needs}`,
    ...problemLines(report.problems),
  ]);
}

export function traceAnswer(report: Report<TraceResult>): string {
  const [{ flow, verdict, message, steps }] = report.json().traces;
  const stepLines = steps.map(({ direction, node, step, outcome, message: what, lines }) =>
    [
      `${direction}, ${node}, ${step} (${outcome}): ${what}`,
      ...lines.slice(0, MOST_CITED).map(place),
    ].join(' '),
  );
  return answerOf([
    `${flow}: ${verdict}. ${message}`,
    ...capped(stepLines, MOST_STEPS),
    ...problemLines(report.problems),
  ]);
}
