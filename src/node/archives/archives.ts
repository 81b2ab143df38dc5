import { posix } from 'node:path';
import { BundleSieve, InputError, say } from '../../core';
import type { FolderFile, Listing, Source } from '../../core';
import { sizeOf } from '../files/bytes';
import { reasonOf } from '../files/failures';
import { allHeld } from './held-content';
import { listArchive, type Allowance } from './list-archive';
import { LIMITS, Meter, type ArchiveLimits } from './limits';
import { isArchive } from './members';

/** A zip of sosreports is two deep. An archive can be made to hold itself. */
const DEEPEST = 2;
const EXTENSION = /\.(?:tar(?:\.gz|\.xz)?|t[gx]z|zip)$/i;
/** Content decides, but a document or a program that happens to be a zip is left closed. */
const MAY_BE_ARCHIVE = /\.(?:tar|t?[gx]z|zip)\b[^/]*$|(?:^|\/)[^./]*$/i;

const NAMED_AS_ARCHIVE = /\.(?:tar|t[gx]z|zip)\b[^/]*$/i;
/** A folder of manual pages has tens of thousands of packed files, and each look takes a millisecond. */
const MOST_VAIN_LOOKS = 300;

const UNPACKED_BESIDE = say(
  'unread',
)`Not read: it lies unpacked beside itself, and those files were read.`;
const TOO_DEEP = say('too-deep')`it lies within ${DEEPEST} other archives.`;

/** People unpack an archive and leave it beside what came out. */
class Neighbours {
  private readonly sources: ReadonlyMap<string, Source>;
  private readonly folders = new Set<string>();

  constructor({ files }: Listing) {
    this.sources = new Map(files.map(({ within, source }) => [within, source]));
    for (const { within } of files) {
      let folder = posix.dirname(within);
      for (; !this.folders.has(folder); folder = posix.dirname(folder)) this.folders.add(folder);
    }
  }

  haveFolderOf({ within }: FolderFile): boolean {
    return EXTENSION.test(within) && this.folders.has(within.replace(EXTENSION, ''));
  }

  haveFilesOf(archive: FolderFile, inner: Listing): boolean {
    const folder = archive.within.replace(/[^/]*$/, '');
    const isBeside = ({ within, source }: FolderFile): boolean => {
      const twin = this.sources.get(folder + within);
      return twin !== undefined && sizeOf(twin) === sizeOf(source);
    };
    return inner.files.length > 0 && inner.files.every(isBeside);
  }
}

function addAsFolder(listing: Listing, archive: FolderFile, inner: Listing): void {
  const under = (within: string): string => [archive.within, within].filter(Boolean).join('/');
  for (const { within, source, target } of inner.files)
    listing.files.push({ within: under(within), source, target: target && under(target) });
  for (const obstacle of inner.obstacles)
    listing.obstacles.push({ ...obstacle, within: under(obstacle.within) });
}

/** Opens archives as folders. It remembers them, so that a new log or time unpacks nothing again. */
export class Archives {
  private readonly listed = new Map<
    string,
    { revision: string; listing: Listing; bytes: number }
  >();

  constructor(
    private readonly revisionOf: (source: Source) => string,
    private readonly limits: ArchiveLimits = LIMITS,
  ) {}

  /** Undefined for what is no archive. */
  list(source: Source): Promise<Listing | undefined> {
    return this.open(source, this.allowance(), 0);
  }

  /** Replaces each archive in a folder by the files in it. */
  expand(folder: Listing): Promise<Listing> {
    return this.withArchivesOpened(folder, this.allowance(), 0);
  }

  private allowance(): Allowance {
    return { meter: new Meter(this.limits), room: { bytes: this.limits.keptBytes } };
  }

  private async open(
    source: Source,
    allowance: Allowance,
    depth: number,
  ): Promise<Listing | undefined> {
    const { name, path = name } = source;
    const { room } = allowance;
    const known = this.listed.get(`${name} ${path}`);
    if (known?.revision === this.revisionOf(source)) {
      room.bytes -= known.bytes;
      return known.listing;
    }
    if (!(await isArchive(source))) return undefined;
    if (depth >= DEEPEST) throw new InputError(TOO_DEEP);

    const stored = source.held ? allHeld(source.held) : (source.bytes ?? path);
    const revision = this.revisionOf(source);
    const roomBefore = room.bytes;
    const own = await listArchive({ stored, name, path, revision }, allowance).catch(
      (error: unknown) => {
        throw new InputError(reasonOf(error));
      },
    );
    const listing = await this.withArchivesOpened(own, allowance, depth + 1);
    this.listed.set(`${name} ${path}`, { revision, listing, bytes: roomBefore - room.bytes });
    return listing;
  }

  private async withArchivesOpened(
    outer: Listing,
    allowance: Allowance,
    depth: number,
  ): Promise<Listing> {
    if (!outer.files.some(({ within }) => MAY_BE_ARCHIVE.test(within))) return outer;
    const sieve = BundleSieve.of(outer.files.map(({ within }) => within));
    const listing: Listing = { files: [], obstacles: [...outer.obstacles] };
    const neighbours = new Neighbours(outer);
    let vainLooks = 0;
    for (const file of outer.files) {
      const { within, source } = file;
      try {
        const pattern = vainLooks < MOST_VAIN_LOOKS ? MAY_BE_ARCHIVE : NAMED_AS_ARCHIVE;
        const isWanted = pattern.test(within) && sieve.wants(within);
        if (isWanted && neighbours.haveFolderOf(file)) throw new InputError(UNPACKED_BESIDE);
        // Archives in a folder are measured one by one; those within an archive add to it.
        const meter = depth === 0 ? new Meter(this.limits) : allowance.meter;
        const inner = isWanted
          ? await this.open(source, { ...allowance, meter }, depth)
          : undefined;
        if (inner && neighbours.haveFilesOf(file, inner)) throw new InputError(UNPACKED_BESIDE);
        if (isWanted && !inner) vainLooks++;
        if (inner) addAsFolder(listing, file, inner);
        else listing.files.push(file);
      } catch (error) {
        const why = reasonOf(error);
        listing.obstacles.push({
          within,
          kind: why === UNPACKED_BESIDE ? 'remark' : 'unreadable',
          why,
        });
      }
    }
    return listing;
  }
}
