import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { LinkButton } from './links';
import { digits } from './numbers';

/** So many more at a time keep the page quick. */
const STEP = 200;

interface Props<T> {
  items: readonly T[];
  few: number;
  children: (item: T, index: number) => ComponentChildren;
}

/** The start of a list, and a way to the rest. */
export function FirstFew<T>({ items, few, children }: Props<T>): VNode {
  const [extra, setExtra] = useState(0);
  // A link to one more would take as much room as that one.
  const shown = items.length > few + extra + 1 ? items.slice(0, few + extra) : items;
  const hidden = items.length - shown.length;
  return (
    <>
      {shown.map(children)}
      {hidden > 0 && (
        <LinkButton onClick={() => setExtra(extra + STEP)}>{digits(hidden)} more…</LinkButton>
      )}
    </>
  );
}
