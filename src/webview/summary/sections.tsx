import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from '../controls/icon';
import { usePanel } from '../panel-context';

export interface Section {
  id: string;
  title: string;
  content: ComponentChildren;
}

/** In less than this, an open section would push the list out of sight. */
const CRAMPED = window.matchMedia('(max-width: 760px), (max-height: 660px)');

/** The same width as in the style sheets: below it, the detail pane lies under the list. */
const NARROW = window.matchMedia('(max-width: 760px)');

function useMatches(media: MediaQueryList): boolean {
  const [, setChanges] = useState(0);
  useEffect(() => {
    const follow = (): void => setChanges((count) => count + 1);
    media.addEventListener('change', follow);
    return () => media.removeEventListener('change', follow);
  }, [media]);
  return media.matches;
}

interface Props {
  sections: readonly Section[];
  /** The first of these that there is stays open until the user chooses, where there is room. */
  likely: readonly string[];
  /** It is worth its room in a low window too, as the timeline of a recording is. */
  isNeeded: boolean;
}

/** The lesser parts of a summary. They share one line, and one is open at most. */
export function Sections({ sections, likely, isNeeded }: Props): VNode {
  const { view, change } = usePanel();
  const isCramped = useMatches(isNeeded ? NARROW : CRAMPED);
  const first = likely.find((id) => sections.some((section) => section.id === id));
  const openId = view.section ?? (isCramped ? undefined : first);
  const open = sections.find(({ id }) => id === openId);
  return (
    <>
      <div class="section-titles">
        {sections.map(({ id, title }) => (
          <button
            key={id}
            type="button"
            aria-expanded={id === openId}
            onClick={() => change({ section: id === openId ? '' : id })}
          >
            <Icon name={id === openId ? 'chevron-down' : 'chevron-right'} />
            {title}
          </button>
        ))}
      </div>
      {open && (
        <section key={open.id} class="section" aria-label={open.title}>
          {open.content}
        </section>
      )}
    </>
  );
}
