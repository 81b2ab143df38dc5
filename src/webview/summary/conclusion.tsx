import type { ComponentChildren, VNode } from 'preact';
import type { ComparisonOverview } from '../../core';
import { Brief } from '../controls/brief';
import { ToneIcon } from '../controls/icon';
import { Command } from '../controls/links';
import { Said, Sentences } from '../controls/said';
import { Action, Button } from '../controls/toolkit';
import { host } from '../host';
import { useSwap } from '../inputs/corrections';

type Concluded = ComparisonOverview['conclusion'];

/** Under word of harm the caveats are folded. Under anything milder they must be read with it. */
export const isHarm = (tone: Concluded['tone']): boolean => tone === 'broken' || tone === 'flagged';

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
    <div class="next">
      <Brief>
        <strong>Next:</strong> <Said sentence={next.sentence} />{' '}
        {next.command && <Command text={next.command} />}
      </Brief>
    </div>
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
        {!isHarm(tone) && <Caveats caveats={caveats} />}
        {wrongOrder && (
          <p>
            <Button primary onClick={() => swap(before, after)}>
              Swap the Dumps
            </Button>
          </p>
        )}
        {!wrongOrder && <NextStep next={next} />}
        {children}
      </div>
      <Action icon="copy" label="Copy Conclusion" onClick={() => host.copy(paragraph)} />
    </div>
  );
}
