import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Completion } from '../../core';
import type { Mistake } from '../../protocol/worker-api';
import { classes } from '../controls/classes';
import { Icon } from '../controls/icon';
import { Action } from '../controls/toolkit';
import { Underline } from '../controls/underline';
import { host } from '../host';
import { usePanel } from '../panel-context';

/** Offers follow a word that is under way, or an operator. */
const INVITES_OFFERS = /[a-z.]$|[=<>] ?$/i;

const offerId = (index: number): string => `offer-${index}`;

interface Completions {
  offered: Completion[];
  /** The one that Enter takes, or -1. */
  active: number;
  open: () => void;
  close: () => void;
  /** Steps through the offers, round at the ends. */
  step: (by: 1 | -1) => void;
}

/** What may follow the typed text. An answer for an earlier text is never offered. */
function useCompletions(typed: string): Completions {
  const [isOpen, setOpen] = useState(false);
  const [answer, setAnswer] = useState({ typed: '', offered: [] as Completion[], active: -1 });

  useEffect(() => {
    if (!isOpen) return;
    void host.complete(typed).then((offered) => setAnswer({ typed, offered, active: -1 }));
  }, [typed, isOpen]);

  const offered = isOpen && answer.typed === typed ? answer.offered : [];
  return {
    offered,
    active: offered.length > 0 ? answer.active : -1,
    open: () => setOpen(true),
    close: () => setOpen(false),
    step(by) {
      const from = by < 0 ? Math.max(0, answer.active) : answer.active;
      setAnswer({ ...answer, active: (from + by + offered.length) % offered.length });
    },
  };
}

interface OffersProps {
  completions: Completions;
  onAccept: (completion: Completion) => void;
}

function Offers({ completions: { offered, active }, onAccept }: OffersProps): VNode {
  useLayoutEffect(() => {
    document.getElementById(offerId(active))?.scrollIntoView({ block: 'nearest' });
  }, [active]);
  return (
    <div
      id="offers"
      class="popup"
      role="listbox"
      aria-label="Completions"
      // A click must leave the keyboard in the box.
      onMouseDown={(event) => event.preventDefault()}
    >
      {offered.map((completion, index) => (
        <div
          key={completion.text}
          id={offerId(index)}
          role="option"
          aria-selected={index === active}
          onClick={() => onAccept(completion)}
        >
          {completion.text} <span class="about">{completion.about}</span>
        </div>
      ))}
    </div>
  );
}

/** The text is the query's own: each key changes it at once, and only the fetching waits. */
export function FilterBox({ mistake }: { mistake: Mistake | undefined }): VNode {
  const { view, narrow } = usePanel();
  const { filter } = view.query;
  const completions = useCompletions(filter);
  const { offered, active } = completions;
  const input = useRef<HTMLInputElement>(null);
  const overlay = useRef<HTMLDivElement>(null);

  const type = (text: string): void => {
    narrow({ filter: text });
    if (INVITES_OFFERS.test(text)) completions.open();
    else completions.close();
  };
  const accept = ({ text, offset, about }: Completion): void => {
    type(`${filter.slice(0, offset)}${text}${about ? ' == ' : ' '}`);
  };
  const actionFor = (key: string): (() => void) | undefined => {
    if (offered.length === 0) {
      if (key === 'ArrowDown') return completions.open;
      return key === 'Escape' ? () => type('') : undefined;
    }
    if (key === 'ArrowDown') return () => completions.step(1);
    if (key === 'ArrowUp') return () => completions.step(-1);
    if (active >= 0 && (key === 'Enter' || key === 'Tab')) return () => accept(offered[active]);
    return key === 'Enter' || key === 'Escape' ? completions.close : undefined;
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const action = actionFor(event.key);
    if (!action) return;
    event.preventDefault();
    action();
  };
  const alignOverlay = (): void => overlay.current?.scrollTo({ left: input.current?.scrollLeft });
  useLayoutEffect(alignOverlay);

  // A word that can still be completed is no mistake yet.
  const shown = offered.length === 0 ? mistake : undefined;
  return (
    <div class={classes('filter', shown && 'invalid')}>
      <Icon name="filter" />
      <input
        ref={input}
        type="text"
        role="combobox"
        aria-label="Filter"
        aria-autocomplete="list"
        aria-expanded={offered.length > 0}
        aria-controls="offers"
        aria-activedescendant={active >= 0 ? offerId(active) : undefined}
        aria-invalid={shown !== undefined}
        placeholder="Filter, e.g. tcp and dst in 10.96.0.0/12"
        spellcheck={false}
        value={filter}
        onInput={({ currentTarget }) => type(currentTarget.value)}
        onKeyDown={onKeyDown}
        onScroll={alignOverlay}
        onBlur={completions.close}
      />
      <div ref={overlay} class="overlay" aria-hidden="true">
        {shown && <Underline text={filter} mistake={shown} />}
      </div>
      {filter && <Action icon="close" label="Clear Filter" onClick={() => type('')} />}
      {offered.length > 0 && <Offers completions={completions} onAccept={accept} />}
      {shown && (
        <div class="popup problem" role="alert">
          {shown.message}
        </div>
      )}
    </div>
  );
}
