// The whole of one file that lies in an archive or is packed, for an editor to show.
import fs from 'node:fs';
import path from 'node:path';
import { InputError, say } from '../../core';
import { unpacked } from '../files/packed';
import { Contents } from './contents';
import { allHeld } from './held-content';
import type { Stored } from './member';
import { LIMITS, Meter } from './limits';
import { chunksOf, firstBytes } from './members';

const MIB = 2 ** 20;
/** An editor takes a file in one piece. */
const LARGEST_SHOWN = 512 * MIB;

const NOT_FOUND = say('missing')`it is no longer in the archive.`;
const TOO_LARGE = say(
  'too-large',
)`it unpacks to more than the ${LARGEST_SHOWN / MIB} MiB that can be shown.`;

/** The file on disk that a path leads to, or into. */
export function fileOnDisk(file: string): string | undefined {
  try {
    return fs.statSync(file).isFile() ? file : undefined;
  } catch {
    const parent = path.dirname(file);
    return parent === file ? undefined : fileOnDisk(parent);
  }
}

async function memberIn(archive: Stored, within: string): Promise<Buffer> {
  const contents = new Contents(archive, new Meter(), { bytes: LIMITS.keptBytes });
  const leadsTo = (goal: string) => (member: string) =>
    member === goal || goal.startsWith(`${member}/`);
  const isFound = (): boolean => contents.held.size > 0;
  await contents.pass(leadsTo(within), isFound);
  const target = isFound() ? within : contents.resolve(within);
  if (target !== undefined && target !== within) await contents.pass(leadsTo(target), isFound);

  const found = [...contents.held].at(0);
  if (!found || target === undefined) throw new InputError(NOT_FOUND);
  const [member, held] = found;
  if (held.size > LARGEST_SHOWN) throw new InputError(TOO_LARGE);
  return member === target
    ? allHeld(held)
    : memberIn(allHeld(held), target.slice(member.length + 1));
}

/** Takes a path that may lead into archives: `/cases/7/sosreport.tar.xz/var/log/messages.1.gz`. */
export async function readPacked(file: string): Promise<Uint8Array> {
  const onDisk = fileOnDisk(file);
  if (onDisk === undefined) throw new InputError(NOT_FOUND);
  const within = path.relative(onDisk, file).replaceAll(path.sep, '/');
  const stored = within === '' ? onDisk : await memberIn(onDisk, within);
  const bytes = await firstBytes(unpacked(chunksOf(stored), { mayBeCut: true }), LARGEST_SHOWN + 1);
  if (bytes.length > LARGEST_SHOWN) throw new InputError(TOO_LARGE);
  return bytes;
}
