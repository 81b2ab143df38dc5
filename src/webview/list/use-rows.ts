import { useEffect, useRef, useState } from 'preact/hooks';
import type { Query } from '../../protocol/saved-state';
import type { Mistake, ListSummary, Row } from '../../protocol/worker-api';
import { host } from '../host';

const PAGE_SIZE = 100;
const MOST_PAGES = 30;
/** A filter is run once typing pauses for this long. */
const TYPING_PAUSE_MS = 60;

/** A list that the worker holds, with the pages of it that were fetched. */
export interface FetchedList extends ListSummary {
  key: string;
  generation: number;
  /** Names the snapshots that it is of. */
  shown: string;
  query: Query;
  /** By page number; undefined while it is on its way. */
  pages: Map<number, Row[] | undefined>;
}

export interface Rows {
  /** Undefined before the first has arrived. */
  list?: FetchedList;
  /** What is wrong with the filter as it is typed now. */
  mistake?: Mistake;
  at: (index: number) => Row | undefined;
  /** Fetches the pages that these rows are on. */
  need: (first: number, last: number) => void;
}

const pageOf = (index: number): number => Math.floor(index / PAGE_SIZE);

/** The list on screen stays until its successor arrives, and while the filter has a mistake. */
export function useRows(query: Query, generation: number, shown: string): Rows {
  const [fetched, setList] = useState<FetchedList>();
  // Rows of other snapshots may not even be of the same kind.
  const list = fetched?.shown === shown ? fetched : undefined;
  const [refusal, setRefusal] = useState<{ filter: string; mistake: Mistake }>();
  const [, setArrivals] = useState(0);
  const topRow = useRef(0);
  const key = JSON.stringify([generation, query]);
  const mistake = refusal?.filter === query.filter ? refusal.mistake : undefined;

  useEffect(() => {
    let isWanted = true;
    const fetchList = async (): Promise<void> => {
      const number = pageOf(topRow.current);
      const page = await host.page(query, number * PAGE_SIZE, PAGE_SIZE);
      if (!isWanted || !page) return;
      if ('mistake' in page) {
        setRefusal({ filter: query.filter, mistake: page.mistake });
        // Rows of an earlier result must not stand under a later one.
        setList((held) => (held?.generation === generation ? held : undefined));
        return;
      }
      const { rows, ...summary } = page;
      setRefusal(undefined);
      setList({ ...summary, key, generation, shown, query, pages: new Map([[number, rows]]) });
    };
    const isTyping = list !== undefined && list.query.filter !== query.filter;
    const timer = setTimeout(() => void fetchList(), isTyping ? TYPING_PAUSE_MS : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key]);

  const fetchPage = async ({ pages, query: own }: FetchedList, number: number): Promise<void> => {
    pages.set(number, undefined);
    const [oldest] = pages.keys();
    if (pages.size > MOST_PAGES) pages.delete(oldest);
    const page = await host.page(own, number * PAGE_SIZE, PAGE_SIZE);
    if (!page || 'mistake' in page) {
      pages.delete(number);
      return;
    }
    pages.set(number, page.rows);
    setArrivals((count) => count + 1);
  };

  return {
    list,
    mistake,
    at: (index) => list?.pages.get(pageOf(index))?.[index % PAGE_SIZE],
    need(first, last) {
      topRow.current = first;
      const isAboutToGo = list?.key !== key && !mistake;
      if (!list || isAboutToGo) return;
      for (let number = pageOf(first); number <= pageOf(last); number++) {
        if (!list.pages.has(number)) void fetchPage(list, number);
      }
    },
  };
}
