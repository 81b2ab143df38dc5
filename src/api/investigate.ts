import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import {
  InputError,
  Loader,
  say,
  type Investigation,
  type Purpose,
  type Request,
  type Role,
  type Settings,
  type Source,
} from '../core';
import { nodeFileSystem } from '../node/files/file-system';
import type { OnProgress } from '../node/files/read-all';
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

/** Recognising a text takes a second look at it, which a pipe does not allow. */
async function rereadable(source: Source): Promise<Source> {
  const { name, path } = source;
  if (isStandardInput(source)) return { name, bytes: await buffer(process.stdin) };
  if (path !== undefined && isPipe(path)) return { name, bytes: await fs.promises.readFile(path) };
  return source;
}

async function inputsOf(
  purpose: Purpose,
  given: readonly HostInput[],
  options: HostOptions,
): Promise<Request['inputs']> {
  const withRole = (role: Role | undefined, inputs: readonly HostInput[] = []): Request['inputs'] =>
    inputs.map((input) => ({ source: sourceOf(input), role }));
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
  const wholeTexts = purpose !== 'compare' && purpose !== 'diagnose';
  const request = { purpose, inputs, settings: settingsOf(options), wholeTexts, now: Date.now() };
  return createLoader(options.onProgress).load(request);
}
