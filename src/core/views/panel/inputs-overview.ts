import { grouped } from '../../base/lists';
import type { Problem } from '../../base/problem';
import { counted, listed } from '../../base/words';
import type { InputRecord, Investigation } from '../../investigation/investigation';
import { describeLog, describeReading } from '../../wording/inputs';
import { shortFileName, shortPaths, withoutDate, withoutMiddle } from '../../wording/short-names';

export interface FileView extends Pick<InputRecord, 'key' | 'file' | 'input' | 'found'> {
  /** What a link calls it. */
  short: string;
  isUsed: boolean;
  /** "dump, rules and routes" */
  takenFor: string;
  /** What was read of it, or why it was not used. */
  about?: string;
  /** The key of its snapshot, if it serves exactly one. */
  snapshot?: string;
}

export interface InputsOverview {
  /** All that there is: "2 nodes", "4 snapshots", "rules, routes, 11 pods". */
  contents: string[];
  /** The last of those: what there is besides dumps. */
  besides: string;
  files: FileView[];
  problems: Problem[];
  choices: Investigation['choices'] & {
    /** The one of a folder's nodes that is read, whether or not it was chosen. */
    node?: string;
  };
}

type Kind = InputRecord['takenFor'][number];

/** The other kinds have plain names. */
const KIND_WORDS: Partial<Record<Kind, string>> = {
  routeRules: 'routing rules',
  legacyTables: 'legacy tables',
  ipsecPolicies: 'IPsec policies',
  emptyListings: 'an empty listing',
  origin: 'time or host',
  ovn: "OVN's database",
  zoneLimits: 'zone limits',
};

const kindWords = (kind: Kind): string => KIND_WORDS[kind] ?? kind;

function describeBesides({ inputs, logs, names }: Investigation): string {
  const kinds = new Set(inputs.flatMap(({ takenFor, unused }) => (unused ? [] : takenFor)));
  const pods = names.holders.filter(({ kind }) => kind === 'pod').length;
  const services = names.services.length;
  for (const kind of ['dump', 'log', 'origin', 'emptyListings'] as const) kinds.delete(kind);
  if (pods + services > 0) kinds.delete('names');

  const words = [...kinds].map(kindWords);
  if (pods > 0) words.push(counted(pods, 'pod'));
  if (services > 0) words.push(counted(services, 'service'));
  const isOneNamedLog = logs.length === 1 && !logs[0].file.includes('/');
  if (logs.length > 0) words.push(isOneNamedLog ? logs[0].file : counted(logs.length, 'log'));
  return words.join(', ');
}

/** A link need not spell out a long name, unless another file's would then be the same. */
function linkNames(files: readonly string[]): Map<string, string> {
  const cut = (path: string): string => {
    const name = shortFileName(path);
    return path.slice(0, -name.length) + withoutMiddle(withoutDate(name));
  };
  const alike = grouped(shortPaths(files), ([, path]) => cut(path));
  return new Map(alike.flatMap((own) => (own.length > 1 ? own : [[own[0][0], cut(own[0][1])]])));
}

function fileViews({ inputs, readings, logs }: Investigation): FileView[] {
  const abouts = new Map([
    ...logs.map((log) => [log.file, describeLog(log)] as const),
    ...readings.map((reading) => [reading.file, describeReading(reading)] as const),
  ]);
  const shorts = linkNames(inputs.map(({ file }) => file));
  return inputs.map(({ key, file, input, found, takenFor, snapshots, unused }) => ({
    key,
    file,
    input,
    found,
    short: shorts.get(file) ?? file,
    isUsed: !unused,
    takenFor: listed(takenFor.map(kindWords)),
    about: unused?.message ?? abouts.get(file),
    snapshot: !unused && snapshots.length === 1 ? snapshots[0] : undefined,
  }));
}

/** What the result that is shown adds to the investigation's own. */
export interface Additions {
  problems: readonly Problem[];
  /** Hosts to choose from, when the logs mix them. */
  hosts: readonly string[];
}

/** A table that conntrack counted as empty was read well. What that means is the conclusion's to say. */
const isTrouble = ({ code }: Problem): boolean => code !== 'empty-table';

function distinct(problems: readonly Problem[]): Problem[] {
  const keyOf = ({ file, line, message }: Problem): string => JSON.stringify([file, line, message]);
  return [...new Map(problems.map((problem) => [keyOf(problem), problem])).values()];
}

/** One choice of a host cannot serve the logs of several nodes. */
function choicesOf(
  { choices, nodes }: Investigation,
  hosts: readonly string[],
): InputsOverview['choices'] {
  if (choices.nodes.length > 0) return { ...choices, node: nodes[0].name };
  return { ...choices, nodes: nodes.length === 1 ? [...hosts] : [] };
}

export function inputsOverview(investigation: Investigation, more?: Additions): InputsOverview {
  const { nodes, snapshots, problems } = investigation;
  const besides = describeBesides(investigation);
  const counts = [counted(nodes.length, 'node'), counted(snapshots.length, 'snapshot')];
  return {
    contents: besides ? [...counts, besides] : counts,
    besides,
    files: fileViews(investigation),
    problems: distinct([...problems, ...(more?.problems ?? [])]).filter(isTrouble),
    choices: choicesOf(investigation, more?.hosts ?? []),
  };
}
