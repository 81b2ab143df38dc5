import type { Problem } from '../base/problem';
import type { Conclusion } from '../diagnose/conclusion';
import type { Result } from './results';

export const FORMATS = ['text', 'json', 'csv', 'markdown'] as const;
export type Format = (typeof FORMATS)[number];

/** Every text in a block may come from a file. Each format escapes it in its own way. */
export type Block =
  | { kind: 'heading' | 'paragraph'; text: string }
  | { kind: 'code'; lines: string[] }
  | { kind: 'item'; text: string; nested?: boolean; quote?: string };

export type Cell = string | number | undefined;

type Lazy<Value> = Value extends (infer Element)[] ? Iterable<Element> : Value;

/** A result's own fields. A long list may be generated as it is written. */
export type Streamed<Json> = {
  [Field in keyof Json as Exclude<Field, keyof Result>]: Lazy<Json[Field]>;
};

/** One result, ready for any format. Its long parts are generated as they are written. */
export interface Report<Json extends Result = Result> {
  title: string;
  /** Of a comparison, for a host that shows less than all of it. */
  conclusion?: () => Conclusion;
  json: () => Streamed<Json>;
  /** The plain text, where that is not its blocks. */
  text?: () => Iterable<string>;
  /** `capped`: short enough for a ticket. */
  blocks: (capped: boolean) => Iterable<Block>;
  /** The first row holds the column names. */
  table: () => Iterable<readonly Cell[]>;
  problems: Problem[];
}

export const heading = (text: string): Block => ({ kind: 'heading', text });
export const paragraph = (text: string): Block => ({ kind: 'paragraph', text });
export const code = (lines: string[]): Block => ({ kind: 'code', lines });
export const item = (text: string): Block => ({ kind: 'item', text });
export const subitem = (text: string, quote?: string): Block => ({
  kind: 'item',
  text,
  nested: true,
  quote,
});

export function describeProblem({ file, line, message }: Problem): string {
  return line === undefined ? `${file}: ${message}` : `${file}:${line}: ${message}`;
}
