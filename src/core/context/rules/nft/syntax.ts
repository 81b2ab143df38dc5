import type { Verdict } from '../model';

// One nft rule as it is written, before its words are given a meaning.

export type Term =
  /** `ip daddr`, `ct original proto-dst`, `fib daddr . iif type` */
  | { kind: 'selector'; words: string[] }
  | { kind: 'draw'; hashed: boolean; count: string; first?: string }
  | { kind: 'literal'; text: string }
  /** One operator fewer than operands, with no precedence applied yet. */
  | { kind: 'operation'; operands: Term[]; operators: string[] };

export interface WrittenElement {
  key: string[];
  value?: Verdict | string[];
  /** From the start of the text that was parsed. */
  offset: number;
}

/** The elements in braces, or the name after `@`. */
export type WrittenSet = WrittenElement[] | string;

/** The right side of a comparison. */
export type Comparand =
  | { kind: 'set'; set: WrittenSet }
  /** One value, or a concatenation. */
  | { kind: 'values'; values: string[] }
  /** `established,related`, `syn | ack`, or `syn / syn,rst` with a mask. */
  | { kind: 'flags'; flags: string[]; mask?: string[] };

/** A value, or the keys of a map that gives it. */
export interface ValueSource {
  terms: Term[];
  map?: WrittenSet;
}

export interface WrittenComparison {
  kind: 'comparison';
  keys: Term[];
  relation?: string;
  comparand: Comparand;
}

export interface NatStatement {
  kind: 'nat';
  type: string;
  /** `ip`, `ip6`, `prefix`, `addr`, `port`, `interval`, and flags such as `random` */
  qualifiers: string[];
  to?: ValueSource;
  /** `:80`, alone or after a map. */
  ports?: string;
  /** The address before a map that gives the port. */
  address?: string;
}

export type Statement =
  | WrittenComparison
  | NatStatement
  | { kind: 'verdict'; verdict: Verdict }
  | { kind: 'vmap'; keys: Term[]; map: WrittenSet }
  | { kind: 'assignment'; target: Term[]; source: ValueSource }
  | { kind: 'counter'; packets?: string }
  /** An extension of iptables-nft: `xt match recent`. */
  | { kind: 'compat'; role: string; name: string }
  /** A statement of plain words: `log`, `limit`, `notrack`. */
  | { kind: 'keyword'; word: string; rest: string[]; source?: ValueSource };
