import { say, type Sentence } from '../../base/sentence';
import type { Source } from '../../base/source';
import type { Investigation } from '../investigation';
import type { Request } from '../request';
import { optionsFrom } from '../settings';
import { assemble } from './assemble';
import { collect, type Candidate } from './collect';
import { joinedSource, pairFamilies } from './families';
import type { FileContent, ReadAs } from './file-reader';
import type { FileSystem, ReadJob, Refusal } from './file-system';
import { Memory } from './memory';
import { isWanted, readerByContent, readerOfRole } from './plan';
import { appearanceOf, type Appearance } from './recognize';
import { afterSecondLook, mayBeLog } from './second-look';

/** A candidate after reading. It has content, a refusal, or a reason why it is of no use. */
export interface ReadFile extends Candidate {
  content?: FileContent;
  unused?: Sentence;
  isEmpty?: boolean;
}

const REMOVED = say('removed')`It was removed from the inputs.`;

/** Makes investigations. It remembers what it has read, so that a new log or time reads no dump again. */
export class Loader {
  private readonly contents = new Memory<FileContent | Refusal>();
  private readonly appearances = new Memory<Appearance>();

  constructor(private readonly fileSystem: FileSystem) {}

  async load(request: Request): Promise<Investigation> {
    // A mistyped setting is refused before anything is read.
    const options = optionsFrom(request.settings, request.now);
    const { candidates, folders, problems } = await collect(request, this.fileSystem);
    const wanted = candidates.filter((each) => !each.role || isWanted(each.role, each, request));
    const firstReading = await this.readFirst(wanted, request);
    const files = await this.joinFamilies(await this.lookAgain(firstReading));
    this.contents.forgetUnused();
    this.appearances.forgetUnused();
    return assemble({ files, folders, problems }, request, options);
  }

  private identify(source: Source): string {
    const { name, path, firstLine, origin, sequel } = source;
    const revisions = [source, ...(sequel ? [sequel] : [])].map((each) =>
      this.fileSystem.revisionOf(each),
    );
    return JSON.stringify([name, path, firstLine, origin, revisions]);
  }

  /** Or why the file is not read at all. */
  private async readerFor(
    candidate: Candidate,
    { purpose, corrections }: Request,
  ): Promise<ReadAs | Sentence> {
    const { source, role, refusal } = candidate;
    if (corrections?.removed?.includes(candidate.key)) return REMOVED;
    if (refusal) return refusal;
    if (role) return readerOfRole(role);
    const key = this.identify(source);
    const known = this.appearances.get(key);
    const appearance = known ?? appearanceOf(await this.fileSystem.readStart(source), source.name);
    this.appearances.set(key, appearance);
    return readerByContent(candidate, appearance, this.fileSystem.sizeOf(source), purpose);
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

  private async readFirst(candidates: readonly Candidate[], request: Request): Promise<ReadFile[]> {
    const files: ReadFile[] = [];
    const jobs = new Map<ReadFile, ReadJob>();
    for (const candidate of candidates) {
      const as = await this.readerFor(candidate, request);
      if (typeof as !== 'string') {
        files.push({ ...candidate, unused: as });
      } else if (as !== 'log' || isWanted('log', candidate, request)) {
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
