import type { Scope } from '../../table/scope';
import type { Strength } from '../flush';

export type Captures = Partial<Record<string, string>>;

/** A kind of line that speaks of a flush. The first format that matches a line decides. */
export interface LogFormat {
  /** Who or what the line is from, as a noun phrase. */
  source: string;
  strength: Strength;
  /** A group named `owner` names the zone's port or router. */
  pattern: RegExp;
  /** One scope for each flush. None: the line has this form, but nothing was deleted. */
  scopes: (groups: Captures) => Scope[];
  fromDatapath?: boolean;
  /** The zone is taken from its owner. */
  released?: boolean;
  /** A line, and its scope in words. The tests run every one. */
  sample: readonly [line: string, scope: string];
}

/** A pattern that is too long for one line. */
export function patternOf(...pieces: readonly RegExp[]): RegExp {
  return new RegExp(pieces.map(({ source }) => source).join(''));
}

/** For lines that count what they deleted, each count in a group. */
export function ifAnyDeleted(scope: Scope): LogFormat['scopes'] {
  return (counts) => (Object.values(counts).some((count) => Number(count) > 0) ? [scope] : []);
}
