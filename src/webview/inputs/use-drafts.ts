import { useState } from 'preact/hooks';
import { FIRST_VIEW, type PanelSettings, type ViewState } from '../../protocol/saved-state';
import type { PanelState } from '../../protocol/view-api';
import { host } from '../host';
import { usePanel } from '../panel-context';

type Typed = ViewState['drafts'];

/** The text fields of the Inputs view, which are applied together. */
export interface Drafts {
  /** What each field shows: its draft, or else what was applied. */
  typed: Typed;
  isChanged: boolean;
  /** Why the last attempt to apply them changed nothing. */
  mistake?: string;
  type: (group: keyof Typed, texts: Record<string, string>) => void;
  apply: () => Promise<void>;
  discard: () => void;
}

function withoutBlanks(texts: Record<string, string>): Record<string, string> {
  const trimmed = Object.entries(texts).map(([key, text]) => [key, text.trim()]);
  return Object.fromEntries(trimmed.filter(([, text]) => text)) as Record<string, string>;
}

/** A command can give times for the first and the last dump. The fields show those as their own. */
function outerTimes({ beforeTime, afterTime }: PanelSettings, keys: string[]): Typed['times'] {
  if (keys.length === 0) return {};
  return withoutBlanks({ [keys[keys.length - 1]]: afterTime ?? '', [keys[0]]: beforeTime ?? '' });
}

/** A time that is typed after the arrows were used sets the order, once all of its node have one. */
function orderAfter({ inputs, overview }: PanelState, typed: Typed['times']): string[] | undefined {
  const { files, corrections } = inputs;
  // Dumps that were named one by one are never sorted by their times.
  if (files.every(({ role }) => role === 'dump')) return corrections.order;
  const retimed = (overview?.tracks ?? [])
    .filter(({ snapshots }) => snapshots.some(({ key }) => key in typed))
    .filter(({ snapshots }) => snapshots.every(({ key, time }) => key in typed || time))
    .flatMap(({ snapshots }) => snapshots.map(({ key }) => key));
  return corrections.order?.filter((key) => !retimed.includes(key));
}

export function useDrafts(): Drafts {
  const { state, view, change } = usePanel();
  const [mistake, setMistake] = useState<string>();
  const { settings, corrections } = state.inputs;
  const { drafts } = view;
  const keys = state.overview?.tracks.at(0)?.snapshots.map(({ key }) => key) ?? [];
  const typed = {
    times: { ...outerTimes(settings, keys), ...corrections.times, ...drafts.times },
    nodes: { ...corrections.nodes, ...drafts.nodes },
    settings: { ...settings, ...drafts.settings },
  };
  const discard = (): void => {
    setMistake(undefined);
    change({ drafts: FIRST_VIEW.drafts });
  };
  return {
    typed,
    mistake,
    discard,
    isChanged: Object.values(drafts).some((texts) => Object.keys(texts).length > 0),
    type: (group, texts) =>
      change({ drafts: { ...drafts, [group]: { ...drafts[group], ...texts } } }),
    async apply() {
      const refusal = await host.correct({
        settings: { ...typed.settings, beforeTime: undefined, afterTime: undefined },
        corrections: {
          ...corrections,
          times: withoutBlanks(typed.times),
          nodes: withoutBlanks(typed.nodes),
          order: orderAfter(state, withoutBlanks(drafts.times)),
        },
      });
      if (refusal) setMistake(refusal);
      else discard();
    },
  };
}
