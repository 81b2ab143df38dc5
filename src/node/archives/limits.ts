import { digits, InputError, say } from '../../core';

const GIB = 2 ** 30;

export const LIMITS = {
  /** A large node's sosreport has some 300,000, most of them copies of /sys. */
  members: 1_000_000,
  unpackedBytes: 16 * GIB,
  /** What is kept in memory of one input, packed again. */
  keptBytes: GIB / 4,
};

export type ArchiveLimits = typeof LIMITS;

/** Counts what comes out of one archive, and of the archives within it. */
export class Meter {
  private members = 0;
  private bytes = 0;

  constructor(readonly limits: ArchiveLimits = LIMITS) {}

  countMember(): void {
    if (++this.members <= this.limits.members) return;
    const limit = digits(this.limits.members);
    throw new InputError(
      say('too-many-files')`more than the limit of ${limit} files in an archive.`,
    );
  }

  countBytes(count: number): void {
    this.bytes += count;
    if (this.bytes <= this.limits.unpackedBytes) return;
    const limit = this.limits.unpackedBytes / GIB;
    throw new InputError(say('too-large')`it unpacks to more than the limit of ${limit} GiB.`);
  }
}
