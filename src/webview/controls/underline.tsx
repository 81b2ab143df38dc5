import type { VNode } from 'preact';
import type { Mistake } from '../../protocol/worker-api';

/** Lies unseen over the typed text, but for a wavy line under the mistake. */
export function Underline({ text, mistake }: { text: string; mistake: Mistake }): VNode {
  const end = mistake.offset + mistake.length;
  // What is missing at the end of the text is marked by a blank.
  const wrong = text.slice(mistake.offset, end) || '\u00a0';
  return (
    <>
      {text.slice(0, mistake.offset)}
      <span class="mistake">{wrong}</span>
      {text.slice(end)}
    </>
  );
}
