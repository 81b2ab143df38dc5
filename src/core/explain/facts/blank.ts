import type { Scalar } from '../../context/network/prefix';
import type { Unknown } from '../rule-check';

/** A question with no known answer. */
export interface OpenQuestion {
  unknown: Unknown;
  /** The likely answer, if one is likelier. */
  expected?: boolean;
  /** The likely answer is taken for granted. The other only keeps an entry from differing. */
  assumed?: boolean;
}

/** A number, an address, or the name of an interface. */
export type Known = Scalar | string;

/** Stands for the name of an interface that leads to other networks. No real name has a space. */
export const OUTSIDE = 'the outside';

/** A value that the files do not show. */
export class Blank {
  /** The same question must give the same object, since answers are compared by identity. */
  private readonly doubts = new Map<boolean | undefined, OpenQuestion>();

  constructor(
    readonly unknown: Unknown,
    readonly likely?: Known,
    /** All that it can be, where that is known. */
    readonly among?: readonly Known[],
  ) {}

  doubt(expected: boolean | undefined): OpenQuestion {
    const doubt = this.doubts.get(expected) ?? { unknown: this.unknown, expected };
    this.doubts.set(expected, doubt);
    return doubt;
  }
}

export type Fact = Known | Blank;
