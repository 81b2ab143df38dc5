import type { VNode } from 'preact';
import type { ComparisonOverview, SnapshotView } from '../../core';
import { LineLink } from '../controls/links';
import { Action } from '../controls/toolkit';
import { useSwap } from '../inputs/corrections';
import { usePanel } from '../panel-context';

/** A dump in a bundle is best known by the bundle. */
function SnapshotName({ snapshot }: { snapshot: SnapshotView }): VNode {
  const { label, title, start, size } = snapshot;
  return (
    <span class="dump">
      <LineLink to={start} title={label}>
        {title}
      </LineLink>{' '}
      <span class="muted">{size}</span>
    </span>
  );
}

function Pair({ shown: { before, after, interval } }: { shown: ComparisonOverview }): VNode {
  const swap = useSwap();
  return (
    <>
      <SnapshotName snapshot={before} />
      <Action icon="arrow-swap" label="Swap Before and After" onClick={() => swap(before, after)} />
      <SnapshotName snapshot={after} />
      {interval && <span class="muted aside">{interval.text}</span>}
    </>
  );
}

/** What the panel is about. */
export function Title(): VNode {
  const { inputs, names, titles, overview } = usePanel().state;
  const { shown } = overview ?? {};
  if (!shown || inputs.kind === 'diagnose') {
    return (
      <>
        <strong class="clipped" title={names.join('\n')}>
          {titles.join(', ')}
        </strong>
        <span class="muted clipped contents">{overview?.inputs.contents.join(' · ')}</span>
      </>
    );
  }
  return (
    <>
      {shown.kind === 'compare' && <Pair shown={shown} />}
      {shown.kind === 'snapshot' && <SnapshotName snapshot={shown.snapshot} />}
      {shown.kind === 'snapshot' && <span class="muted">{shown.snapshot.time?.text}</span>}
      <span class="muted aside clipped contents">{overview?.inputs.besides}</span>
    </>
  );
}
