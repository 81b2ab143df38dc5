import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Bar, SharesView } from '../../core';
import { LinkButton } from '../controls/links';
import { digits, percent } from '../controls/numbers';
import { host } from '../host';
import { usePanel } from '../panel-context';
import { useAnswer } from '../use-answer';
import { Meter } from './meter';

/** Counting a large table takes longer than listing it, so the list goes first. */
const TYPING_PAUSE_MS = 150;

/** The bars for the entries that match the filter. */
function useShares(): SharesView | undefined {
  const { state, view } = usePanel();
  const { filter } = view.query;
  const pause = filter ? TYPING_PAUSE_MS : 0;
  const { generation } = state;
  const last = useRef<{ generation: number; shares?: SharesView }>({ generation });
  const ask = async (): Promise<SharesView | undefined> => {
    const shares = await host.shares(filter);
    // As the rows do, the bars of the last good filter stay under a mistaken one.
    if (shares ?? last.current.generation !== generation) last.current = { generation, shares };
    return last.current.shares;
  };
  return useAnswer(ask, [filter, generation], pause);
}

function Scope({ shares: { total, matches } }: { shares: SharesView }): VNode | null {
  if (matches === total) return null;
  return (
    <p class="muted scope">
      Only what matches the filter: {digits(matches)} of {digits(total)} entries.
    </p>
  );
}

function ShareBar({ bar, whole }: { bar: Bar; whole: number }): VNode {
  const { view, narrow } = usePanel();
  const { label, note, count, filter } = bar;
  const isChosen = view.query.filter === filter;
  const name = note ? `${label}, ${note}` : label;
  const share = `${digits(count)} of ${digits(whole)} (${percent(count / whole)})`;
  return (
    <button
      type="button"
      class="bar"
      aria-pressed={isChosen}
      title={`${name}: ${share}. Click to filter.`}
      onClick={() => narrow({ filter: isChosen ? '' : filter })}
    >
      <span class="label">
        {label} <span class="muted">{note}</span>
      </span>
      <Meter parts={[{ kind: 'share', count }]} whole={whole} />
      <span class="count">{digits(count)}</span>
    </button>
  );
}

function Top({ shown, of }: { shown: number; of: number }): VNode | null {
  if (shown >= of) return null;
  return (
    <span class="muted">
      top {shown} of {digits(of)}
    </span>
  );
}

export function Breakdowns(): VNode {
  const shares = useShares();
  if (!shares) return <div class="charts" />;
  return (
    <div class="charts">
      <Scope shares={shares} />
      {shares.breakdowns.map(({ title, bars, distinct }) => (
        <div key={title} role="group" aria-label={title}>
          <p class="chart-title">
            {title} <Top shown={bars.length} of={distinct} />
          </p>
          {bars.map((bar) => (
            <ShareBar key={bar.label} bar={bar} whole={shares.matches} />
          ))}
        </div>
      ))}
    </div>
  );
}

export function Vips(): VNode {
  const { narrow } = usePanel();
  const shares = useShares();
  if (!shares) return <div class="charts" />;
  return (
    <div class="charts">
      <Scope shares={shares} />
      {shares.vips.map(({ label, note, filter, count, backends, backendCount }) => (
        <div key={label} role="group" aria-label={label}>
          <p class="chart-title">
            <LinkButton onClick={() => narrow({ filter })}>{label}</LinkButton>{' '}
            <span class="muted">
              {note} {digits(count)}
            </span>{' '}
            <Top shown={backends.length} of={backendCount} />
          </p>
          {backends.map((bar) => (
            <ShareBar key={bar.label} bar={bar} whole={count} />
          ))}
        </div>
      ))}
      <Top shown={shares.vips.length} of={shares.vipCount} />
    </div>
  );
}
