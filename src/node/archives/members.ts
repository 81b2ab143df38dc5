// The members of an archive of any format, within the limits.
import fs from 'node:fs';
import path from 'node:path';
import type { Source } from '../../core';
import { slicesOf, startOf, storedBytes } from '../files/bytes';
import { unpacked, type Chunks } from '../files/packed';
import type { Meter } from './limits';
import type { Member, Stored } from './member';
import { isPacking, isZip } from './signatures';
import { isTar, TAR_BLOCK, tarMembers } from './tar';

/** Fewer, if the chunks end before that. */
export async function firstBytes(
  chunks: AsyncIterable<Uint8Array>,
  length: number,
): Promise<Buffer> {
  const taken: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    taken.push(chunk);
    size += chunk.length;
    if (size >= length) break;
  }
  return Buffer.concat(taken, Math.min(size, length));
}

export function chunksOf(stored: Stored): Chunks {
  if (typeof stored !== 'string') return slicesOf(stored);
  return fs.createReadStream(stored, { highWaterMark: 2 ** 18 });
}

/** By its content. A file that cannot be read is none, and reading it gives the reason. */
export async function isArchive(source: Source): Promise<boolean> {
  const start = startOf(source);
  if (!isPacking(start)) return isZip(start) || isTar(start);
  const content = unpacked(storedBytes(source), { mayBeCut: true });
  return firstBytes(content, TAR_BLOCK).then(isTar, () => false);
}

/** A path from the archive's top. Undefined if it leads outside. */
export function pathWithin(name: string): string | undefined {
  const within = path.posix.normalize(name).replace(/\/$/, '');
  return within === '..' || /^(?:\.\.)?\//.test(within) ? undefined : within;
}

/** As tar does, this takes an absolute name to start at the archive's top. */
export const withinOf = (name: string): string | undefined => pathWithin(name.replace(/^\/+/, ''));

/** A header gives its member's size, so an archive past a limit is refused before it is unpacked. */
export async function* membersOf(stored: Stored, meter: Meter): AsyncGenerator<Member> {
  const place = typeof stored === 'string' ? { path: stored } : { bytes: stored };
  const members = isZip(startOf({ name: '', ...place }))
    ? (await import('./zip')).zipMembers(stored)
    : tarMembers(unpacked(chunksOf(stored), { mayBeCut: true }));
  for await (const member of members) {
    meter.countMember();
    meter.countBytes(member.size);
    yield member;
  }
}
