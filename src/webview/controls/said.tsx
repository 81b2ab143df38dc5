import { Fragment, type VNode } from 'preact';
import type { Sentence } from '../../core';
import { LineLink } from './links';

type Part = Sentence['parts'][number];

const isLink = (part: Part | undefined): part is Part & { text: string; line: number } =>
  typeof part === 'object' && part.kind === 'file' && part.line !== undefined;

function textOf(part: Part): string {
  if (typeof part === 'string') return part;
  return part.kind === 'quote' ? `"${part.text}"` : part.text;
}

/** A sentence, in which each line of a file is a link. A link keeps its opening bracket on its line. */
export function Said({ sentence: { parts } }: { sentence: Sentence }): VNode[] {
  const opensLink = (index: number): boolean =>
    index >= 0 && textOf(parts[index]).endsWith('(') && isLink(parts[index + 1]);
  return parts.map((part, index) =>
    isLink(part) ? (
      <span key={index} class="glued">
        {opensLink(index - 1) && '('}
        <LineLink to={{ file: part.text, line: part.line }} />
      </span>
    ) : (
      <Fragment key={index}>{opensLink(index) ? textOf(part).slice(0, -1) : textOf(part)}</Fragment>
    ),
  );
}

export function Sentences({ sentences }: { sentences: readonly Sentence[] }): VNode[] {
  return sentences.map((sentence, index) => (
    <Fragment key={index}>
      {index > 0 && ' '}
      <Said sentence={sentence} />
    </Fragment>
  ));
}
