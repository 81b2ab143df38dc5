import type { ComponentChildren, VNode } from 'preact';
import type { ComparisonOverview } from '../../core';
import { ToneIcon } from '../controls/icon';
import { Command } from '../controls/links';
import { Said, Sentences } from '../controls/said';
import { Action, Button } from '../controls/toolkit';
import { host } from '../host';
import { useSwap } from '../inputs/corrections';

type Concluded = ComparisonOverview['conclusion'];

export function Caveats({ caveats }: Pick<Concluded, 'caveats'>): VNode | null {
  if (caveats.length === 0) return null;
  return (
    <p class="muted">
      <Sentences sentences={caveats} />
    </p>
  );
}

export function NextStep({ next }: Pick<Concluded, 'next'>): VNode | null {
  if (!next) return null;
  return (
    <p class="next">
      <strong>Next:</strong> <Said sentence={next.sentence} />{' '}
      {next.command && <Command text={next.command} />}
    </p>
  );
}

export function Conclusion({
  overview,
  children,
}: {
  overview: ComparisonOverview;
  children?: ComponentChildren;
}): VNode {
  const swap = useSwap();
  const { conclusion, wrongOrder, paragraph, before, after } = overview;
  const { tone, sentences, caveats, next } = conclusion;
  return (
    <div class="conclusion iconed" role="status">
      <ToneIcon tone={tone} />
      <div>
        <p class="headline">
          <Sentences sentences={sentences} />
        </p>
        <Caveats caveats={caveats} />
        {wrongOrder && (
          <p>
            <Button primary onClick={() => swap(before, after)}>
              Swap the Dumps
            </Button>
          </p>
        )}
        {children}
        {!wrongOrder && <NextStep next={next} />}
      </div>
      <Action icon="copy" label="Copy Conclusion" onClick={() => host.copy(paragraph)} />
    </div>
  );
}
