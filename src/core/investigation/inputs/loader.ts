import { isLostFile, reasonFrom, type Problem } from '../../base/problem';
import { say, type Sentence } from '../../base/sentence';
import type { Source } from '../../base/source';
import { counted } from '../../base/words';
import { splitDumps, wholeDump } from '../../dump/dumps';
import type { Log } from '../../logs/log-reader';
import { promisingFirst } from '../bundles/bundle';
import type { FolderSummary } from '../investigation';
import type { Request } from '../request';
import { optionsFrom } from '../settings';
import { collect } from './collect';
import { joinedSource, pairFamilies } from './families';
import type { FileContent, ReadAs } from './file-reader';
import type { FileSystem, ReadJob, Refusal } from './file-system';
import { MOST_STRANGERS, Plan, readerOfRole } from './plan';
import { isWanted, type Candidate, type Loaded, type ReadFile } from './read-file';
import { appearanceOf, type Appearance } from './recognize';

const REMOVED = say('removed')`It was removed from the inputs.`;

/** For each candidate that was looked at, its reader or why it is not read. */
type Readers = Map<Candidate, ReadAs | Sentence>;

// A text's start can mislead. What the reader of dumps made of all of it says whether it is a log.

const NOT_RECOGNIZED = say('not-recognized')`It holds no entries, log lines or context.`;

/** Events and deleted entries serve as a log, and so may a text in which nothing else was found. */
function mayBeLog({ reading, pieces, log, journal }: FileContent): boolean {
  if (log ?? journal) return false;
  if (reading) return wholeDump(reading).notSnapshot !== undefined;
  // Two lists of zones show a flush.
  return pieces.every(({ kind }) => kind === 'origin' || kind === 'zones');
}

function saysSomething(log: Log): boolean {
  return log.mentions.length + log.rows.table.size + log.owners.size + log.tableFull.length > 0;
}

/** `asLog` is the same file, read as a log. A pasted session can be both. */
function afterSecondLook(file: ReadFile, asLog: FileContent | undefined): ReadFile {
  const { reading, pieces = [], problems = [] } = file.content ?? {};
  const log = asLog?.log;
  if (log && saysSomething(log)) {
    const holdsDump = reading !== undefined && splitDumps(reading).dumps.length > 0;
    const context = reading ? pieces : [];
    return {
      ...file,
      content: { ...asLog, reading: holdsDump ? reading : undefined, pieces: context },
    };
  }
  // What is left is a time or a host name, which is of no use without its table.
  if (reading ?? (pieces.length > 0 && !problems.some(isLostFile))) return file;
  return {
    ...file,
    content: undefined,
    isEmpty: file.content?.isEmpty,
    refusal: problems.map(reasonFrom).at(0),
    unused: NOT_RECOGNIZED,
  };
}

/** Keeps what the latest load used, and lets go of the rest. */
class Memory<Value> {
  private earlier = new Map<string, Value>();
  private current = new Map<string, Value>();

  get(key: string): Value | undefined {
    const value = this.current.get(key) ?? this.earlier.get(key);
    if (value !== undefined) this.current.set(key, value);
    return value;
  }

  set(key: string, value: Value): void {
    this.current.set(key, value);
  }

  forgetUnused(): void {
    this.earlier = this.current;
    this.current = new Map();
  }
}

function notLookedAt({ input, name }: FolderSummary, left: readonly Candidate[]): Problem[] {
  const count = left.filter((candidate) => candidate.input === input).length;
  const why = say(
    'unreadable-file',
  )`Not read: ${counted(count, 'file')}, after ${MOST_STRANGERS} or more that are no dump, log or context. Give a smaller folder.`;
  return count > 0 ? [{ file: name, ...why }] : [];
}

/** Reads inputs, for any command. It remembers what it has read, so that a new log or time reads no dump again. */
export class Loader {
  private readonly contents = new Memory<FileContent | Refusal>();
  private readonly appearances = new Memory<Appearance>();

  constructor(private readonly fileSystem: FileSystem) {}

  async load(request: Request): Promise<Loaded> {
    // A mistyped setting is refused before anything is read.
    const options = optionsFrom(request.settings, request.now);
    const { candidates, folders, problems } = await collect(request, this.fileSystem);
    const wanted = candidates.filter((each) => !each.role || isWanted(each.role, each));
    const readers = await this.readersOf(wanted, request.corrections?.removed ?? []);
    const firstReading = await this.readFirst(wanted, readers);
    const files = await this.joinFamilies(await this.lookAgain(firstReading));
    this.contents.forgetUnused();
    this.appearances.forgetUnused();
    const left = wanted.filter((candidate) => !readers.has(candidate));
    problems.unshift(...folders.flatMap((folder) => notLookedAt(folder, left)));
    return { request, options, files, folders, problems };
  }

  private identify(source: Source): string {
    const { name, path, firstLine, origin, sequel } = source;
    const revisions = [source, ...(sequel ? [sequel] : [])].map((each) =>
      this.fileSystem.revisionOf(each),
    );
    return JSON.stringify([name, path, firstLine, origin, revisions]);
  }

  private async readersOf(
    candidates: readonly Candidate[],
    removed: readonly string[],
  ): Promise<Readers> {
    const plan = new Plan();
    const readers: Readers = new Map();
    for (const candidate of promisingFirst(candidates, ({ trail }) => trail.join('/'))) {
      const { key, source, found, refusal } = candidate;
      const settled = removed.includes(key) ? REMOVED : (refusal ?? readerOfRole(candidate));
      if (settled) {
        readers.set(candidate, settled);
      } else if (!found || !plan.hasGivenUp) {
        const appearance = await this.appearanceOf(source);
        readers.set(
          candidate,
          plan.readerOf(candidate, appearance, this.fileSystem.sizeOf(source)),
        );
      }
    }
    return readers;
  }

  private async appearanceOf(source: Source): Promise<Appearance> {
    const key = this.identify(source);
    const known = this.appearances.get(key);
    const appearance = known ?? appearanceOf(await this.fileSystem.readStart(source), source.name);
    this.appearances.set(key, appearance);
    return appearance;
  }

  /** Gives each of the files that has a job its outcome. */
  private async run(
    files: readonly ReadFile[],
    jobs: ReadonlyMap<ReadFile, ReadJob>,
  ): Promise<ReadFile[]> {
    const keys = new Map(
      [...jobs].map(([file, job]) => [file, job.as + this.identify(job.source)]),
    );
    const missing = new Map<string, ReadJob>();
    for (const [file, key] of keys)
      if (!this.contents.get(key)) missing.set(key, jobs.get(file) as ReadJob);
    const outcomes = await this.fileSystem.readAll([...missing.values()]);
    for (const [index, key] of [...missing.keys()].entries())
      this.contents.set(key, outcomes[index]);

    return files.map((file) => {
      const outcome = this.contents.get(keys.get(file) ?? '');
      if (!outcome) return file;
      return 'refusal' in outcome
        ? { ...file, ...outcome, content: undefined }
        : { ...file, content: outcome };
    });
  }

  private readFirst(candidates: readonly Candidate[], readers: Readers): Promise<ReadFile[]> {
    const files: ReadFile[] = [];
    const jobs = new Map<ReadFile, ReadJob>();
    for (const candidate of candidates) {
      const as = readers.get(candidate);
      if (as === undefined) continue;
      if (typeof as !== 'string') {
        files.push({ ...candidate, unused: as });
      } else if (as !== 'log' || isWanted('log', candidate)) {
        files.push(candidate);
        jobs.set(candidate, { source: candidate.source, as });
      }
    }
    return this.run(files, jobs);
  }

  /** Reading a file with no role can show that it is a log, or holds one. */
  private async lookAgain(files: readonly ReadFile[]): Promise<ReadFile[]> {
    const doubtful = files.filter(({ role, content }) => !role && content && mayBeLog(content));
    const jobs = new Map(
      doubtful.map((file): [ReadFile, ReadJob] => [file, { source: file.source, as: 'log' }]),
    );
    const again = await this.run(files, jobs);
    return files.map((file, index) =>
      jobs.has(file) ? afterSecondLook(file, again[index].content) : file,
    );
  }

  private async joinFamilies(files: readonly ReadFile[]): Promise<ReadFile[]> {
    const replaced = new Map<ReadFile, ReadFile>();
    const jobs = new Map<ReadFile, ReadJob>();
    for (const pair of pairFamilies(files)) {
      replaced.set(pair.second, { ...pair.second, content: undefined, unused: pair.why });
      if (pair.isRepeat) continue;
      const both = { ...pair.first, source: joinedSource(pair) };
      replaced.set(pair.first, both);
      jobs.set(both, { source: both.source, as: 'mixed' });
    }
    return this.run(
      files.map((file) => replaced.get(file) ?? file),
      jobs,
    );
  }
}
