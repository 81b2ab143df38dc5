import { InputError, say } from '../../core';

/** Where an archive's bytes are: in a file, or in memory. */
export type Stored = string | Uint8Array;

/** One entry of an archive, of any format. */
export interface Member {
  /** As it is stored. It may be absolute, or hold `..`. */
  name: string;
  type: 'file' | 'symlink' | 'hardlink' | 'other';
  /** Where a link leads: from its own folder for a symbolic one, else from the archive's top. */
  linkTo?: string;
  size: number;
  /** Can be called once, and only before the next member is asked for. */
  content(): AsyncIterable<Uint8Array>;
}

/** The rest of an archive cannot be read. What came before it is good. */
export class DamageError extends InputError {
  constructor() {
    super(say('damaged')`it is cut short or damaged.`);
  }
}

/** A checksum comes long after the damage that it shows, so nothing before it can be believed. */
export const CORRUPT = say('damaged')`it is damaged, and any part of it may have changed.`;

/** An error of a decoder. Those of the system, such as a missing file, stay what they are. */
export function asDamage(error: unknown): unknown {
  const { syscall, code } = error as NodeJS.ErrnoException;
  if (code === 'Z_DATA_ERROR') return new InputError(CORRUPT);
  return syscall !== undefined || error instanceof InputError ? error : new DamageError();
}

export async function* orDamage(chunks: AsyncIterable<unknown>): AsyncGenerator<Uint8Array> {
  try {
    yield* chunks as AsyncIterable<Uint8Array>;
  } catch (error) {
    throw asDamage(error);
  }
}
