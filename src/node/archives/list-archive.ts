// Lists an archive as if it were a folder. Nothing is written: what matters is kept in memory.
import path from 'node:path';
import { BundleSieve, InputError, say } from '../../core';
import type { FolderFile, HeldContent, Listing, Obstacle, Sentence } from '../../core';
import { isPassedOver, LEADS_OUT } from '../files/list-folder';
import { Contents, type Room } from './contents';
import type { Stored } from './member';
import type { ArchiveLimits, Meter } from './limits';

const MIB = 2 ** 20;

const CUT = say(
  'damaged-file',
)`This archive is cut short or damaged. What it holds before that point was read.`;
const STRAY = say('unread')`Not read: its path leads out of the archive.`;

export interface Archive {
  stored: Stored;
  /** What results call it. */
  name: string;
  /** Where it lies, on disk or within another archive. */
  path: string;
  revision: string;
}

export interface Allowance {
  meter: Meter;
  room: Room;
}

function noRoom({ keptBytes }: ArchiveLimits): Sentence {
  const limit = keptBytes / MIB;
  const why = say(
    'no-room',
  )`it is past the limit of ${limit} MiB that is kept in memory of archives.`;
  return say(why.code)`${why} Unpack the archive, and give the folder.`;
}

/** The files and the links to files that a reader may ask for, each with the file that it stands for. */
function wantedFiles(contents: Contents): Map<string, string> {
  const paths = [...contents.files, ...contents.links.keys()].filter((each) => !isPassedOver(each));
  const sieve = BundleSieve.of(paths);
  const wanted = new Map<string, string>();
  for (const within of paths.filter((each) => sieve.wants(each)).sort()) {
    const target = contents.resolve(within);
    if (target !== undefined && contents.files.has(target)) wanted.set(within, target);
  }
  return wanted;
}

/** What will be wanted is known only at the end, so the first pass guesses. A second is rare. */
async function gather(contents: Contents, room: Room): Promise<Map<string, string>> {
  const guess = BundleSieve.guessing();
  await contents.pass((within) => !isPassedOver(within) && guess.meet(within));

  const wanted = wantedFiles(contents);
  const targets = new Set(wanted.values());
  const roomBefore = room.bytes;
  for (const within of contents.held.keys()) if (!targets.has(within)) contents.release(within);
  const isWorthFetching = (within: string): boolean =>
    !contents.held.has(within) &&
    !contents.refused.has(within) &&
    (room.bytes > roomBefore || !guess.wants(within));
  const missing = new Set([...targets].filter(isWorthFetching));
  if (missing.size > 0)
    await contents.pass(
      (within) => missing.delete(within),
      () => missing.size === 0,
    );
  return wanted;
}

function obstaclesIn(contents: Contents): Obstacle[] {
  const leadsOut = (link: string): boolean => contents.resolve(link) === undefined;
  const links = [...contents.links.keys()].filter((link) => !isPassedOver(link) && leadsOut(link));
  return [
    ...(contents.isDamaged ? [{ within: '', kind: 'remark', why: CUT } as const] : []),
    ...[...contents.strays].map((within): Obstacle => ({ within, kind: 'outside', why: STRAY })),
    ...links.map((within): Obstacle => ({ within, kind: 'outside', why: LEADS_OUT })),
  ];
}

function fileOf(archive: Archive, within: string, target: string, held: HeldContent): FolderFile {
  const { name, revision } = archive;
  const source = {
    name: `${name}/${within}`,
    path: path.join(archive.path, within),
    revision,
    held,
  };
  return { within, source, target: target === within ? undefined : target };
}

export async function listArchive(archive: Archive, { meter, room }: Allowance): Promise<Listing> {
  const contents = new Contents(archive.stored, meter, room);
  const wanted = await gather(contents, room);
  if (contents.isDamaged && contents.files.size === 0)
    throw new InputError(say('damaged')`this archive is cut short or damaged.`);

  const listing: Listing = { files: [], obstacles: obstaclesIn(contents) };
  for (const [within, target] of wanted) {
    const held = contents.held.get(target);
    const why = contents.refused.get(target) ?? noRoom(meter.limits);
    if (held) listing.files.push(fileOf(archive, within, target, held));
    else listing.obstacles.push({ within, kind: 'unreadable', why });
  }
  return listing;
}
