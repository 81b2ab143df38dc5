import fs from 'node:fs';
import {
  appearanceOf,
  InputError,
  Loader,
  say,
  SELECTIONS,
  selectOrRefuse,
  type Investigation,
  type Purpose,
  type Request,
  type Role,
  type Selection,
  type Settings,
  type Source,
} from '../core';
import { nodeFileSystem } from '../node/files/file-system';
import type { OnProgress } from '../node/files/read-all';
import { readStart } from '../node/files/text';
import { withUnsaved, type UnsavedTexts } from '../node/files/unsaved';
import type { AnalyzeOptions, CompareOptions, Input, TraceOptions } from './options';

/** The hosts can say more about a source than a program can. */
export type HostInput = Input | Source;

export type HostOptions = Omit<AnalyzeOptions & CompareOptions, 'log' | 'context' | 'endpoints'> & {
  log?: readonly HostInput[];
  context?: readonly HostInput[];
  endpoints?: HostInput;
  flow?: TraceOptions['flow'];
  onProgress?: OnProgress;
};

/** With no role, an input's content decides what it is. */
const ROLE_OF_ARGUMENTS: Readonly<Record<Purpose, Role | undefined>> = {
  compare: 'dump',
  analyze: 'dump',
  parse: 'dump',
  flushes: 'log',
  diagnose: undefined,
};

/** Unlike a panel, a report has no way to offer the other dumps of a text. */
const ONE_TABLE: Selection = { ...SELECTIONS.analyze, texts: 'joined' };

/** A pipe is held in memory, and may never end. In MiB. */
const LONGEST_PIPE = { known: 2048, unknown: 64 };

/** Keep one for as long as the same files are looked at: it reads again only what has changed. */
export function createLoader(onProgress?: OnProgress, unsaved?: UnsavedTexts): Loader {
  const fileSystem = nodeFileSystem(onProgress);
  return new Loader(unsaved ? withUnsaved(fileSystem, unsaved) : fileSystem);
}

const sourceOf = (input: HostInput): Source =>
  typeof input === 'string' ? { name: input, path: input } : input;

const isStandardInput = ({ path, text, bytes }: Source): boolean =>
  (path ?? text ?? bytes) === undefined;

function isPipe(path: string): boolean {
  try {
    const stat = fs.statSync(path);
    return stat.isFIFO() || stat.isSocket();
  } catch {
    // Reading it gives the reason.
    return false;
  }
}

async function drained(name: string, pipe: AsyncIterable<Buffer>): Promise<Source> {
  const chunks: Buffer[] = [];
  let size = 0;
  let limit: number | undefined;
  for await (const chunk of pipe) {
    chunks.push(chunk);
    size += chunk.length / 2 ** 20;
    if (size <= LONGEST_PIPE.unknown) continue;
    limit ??=
      LONGEST_PIPE[(await startsLikeInput(name, Buffer.concat(chunks))) ? 'known' : 'unknown'];
    if (size > limit) {
      const why = say(
        'too-large',
      )`more than the limit of ${limit} MiB from a pipe. Save it, and name the file.`;
      throw new InputError(why, name);
    }
  }
  return { name, bytes: Buffer.concat(chunks) };
}

async function startsLikeInput(name: string, bytes: Uint8Array): Promise<boolean> {
  // What is no text may be an archive.
  return ['entries', 'log', 'context', 'binary'].includes(
    appearanceOf(await readStart({ name, bytes })),
  );
}

/** Recognising a text takes a second look at it, which a pipe does not allow. */
async function rereadable(source: Source): Promise<Source> {
  const { name, path } = source;
  if (isStandardInput(source)) return drained(name, process.stdin);
  return path !== undefined && isPipe(path) ? drained(name, fs.createReadStream(path)) : source;
}

async function inputsOf(
  purpose: Purpose,
  given: readonly HostInput[],
  options: HostOptions,
): Promise<Request['inputs']> {
  const withRole = (role: Role | undefined, inputs: readonly HostInput[] = []): Request['inputs'] =>
    inputs.map((input) => ({ source: sourceOf(input), role, dumpsOnly: purpose === 'parse' }));
  const inputs = [
    ...withRole(ROLE_OF_ARGUMENTS[purpose], given),
    ...withRole('log', options.log),
    ...withRole('context', options.context),
    ...withRole('endpoints', options.endpoints === undefined ? [] : [options.endpoints]),
  ];
  if (given.length === 0) throw new InputError(say('no-input')`No input was given.`);
  if (inputs.filter(({ source }) => isStandardInput(source)).length > 1) {
    throw new InputError(say('read-twice')`Standard input can be read only once.`);
  }
  return Promise.all(
    inputs.map(async (input) => (input.role ? input : { source: await rereadable(input.source) })),
  );
}

function settingsOf({
  beforeTime,
  afterTime,
  timezone,
  year,
  node,
  namespace,
}: HostOptions): Settings {
  return { beforeTime, afterTime, timezone, year: year?.toString(), node, namespace };
}

/** Loads once, for one command. */
export async function investigate(
  purpose: Purpose,
  given: readonly HostInput[],
  options: HostOptions,
): Promise<Investigation> {
  const inputs = await inputsOf(purpose, given, options);
  const request = { inputs, settings: settingsOf(options), now: Date.now() };
  const loaded = await createLoader(options.onProgress).load(request);
  return selectOrRefuse(loaded, purpose === 'analyze' ? ONE_TABLE : SELECTIONS[purpose]);
}
