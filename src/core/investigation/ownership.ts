// Whether context is a table's own. A command that changes a node may rest on nothing less.
import { WIDEST_OFFSET_MS, type Stamp } from '../base/time';
import type { KindName } from '../context/piece';

export type Doubt =
  /** A configuration file or a backup. */
  | 'stored'
  /** Taken from an earlier capture of the same recording. */
  | 'carried'
  /** Dated minutes away from the dump, or named for an earlier moment. */
  | 'other-time'
  /** It serves other nodes too, or its name or prompt may be of another. */
  | 'other-node';

export type Doubts = Partial<Record<KindName, Doubt>>;

/** Long enough to type the next command. */
export const SAME_MOMENT_MS = 2 * 60_000;
const ZONE_STEP_MS = 30 * 60_000;

/** The least that two times can be apart. A local time beside one with a zone may be of any zone. */
export function leastMsApart(a: Stamp | undefined, b: Stamp | undefined): number | undefined {
  if (!a || !b || a.dateless || b.dateless) return undefined;
  const apart = Math.abs(a.ms - b.ms);
  if (a.zoned === b.zoned) return apart;
  const offset = Math.min(Math.round(apart / ZONE_STEP_MS) * ZONE_STEP_MS, WIDEST_OFFSET_MS);
  // Only a time that fits some zone is taken to be in it.
  return Math.abs(apart - offset) <= SAME_MOMENT_MS ? Math.abs(apart - offset) : apart;
}
