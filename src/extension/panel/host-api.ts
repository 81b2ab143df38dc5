import fs from 'node:fs';
import * as v from 'valibot';
import { detailMarkdown, InputError, optionsFrom, typedTime, type Location } from '../../core';
import type { Input, Inputs } from '../../protocol/saved-state';
import { HOST_CALLS, type HostApi } from '../../protocol/view-api';
import { openRestoreScript } from '../commands/restore';
import { showingErrors } from '../notices';
import { addFiles } from '../picking/adding';
import { copy, exportReport } from './export';
import { show } from './reveal';
import type { Session } from './session';

/** What needs the tab, and not only the session. */
interface TabCalls {
  ready: () => void;
  reveal: (location: Location) => Promise<void>;
}

/** Refuses a call whose arguments are not what the protocol says, and shows any failure. */
function guarded(api: HostApi): HostApi {
  const names = Object.keys(HOST_CALLS) as (keyof HostApi)[];
  const calls = names.map((name) => {
    const call = api[name] as (...args: unknown[]) => unknown;
    return [name, showingErrors((...args) => call(...v.parse(HOST_CALLS[name], args)))];
  });
  return Object.assign(Object.create(null), Object.fromEntries(calls)) as HostApi;
}

/** A mistyped time is answered in place, and the result stays. */
function mistakeIn(change: Pick<Inputs, 'settings' | 'corrections'>): string | undefined {
  try {
    optionsFrom(change.settings, Date.now());
    for (const time of Object.values(change.corrections.times ?? {})) typedTime(time);
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

function modifiedTimes(session: Session): Record<string, string> {
  const snapshots = session.state.overview?.tracks.flatMap((track) => track.snapshots) ?? [];
  const times = snapshots.flatMap(({ key, start }) => {
    const uri = session.uriOf(start.file);
    const stats = uri?.scheme === 'file' && fs.statSync(uri.fsPath, { throwIfNoEntry: false });
    return stats ? [[key, stats.mtime.toISOString()] as const] : [];
  });
  return Object.fromEntries(times);
}

function follow(session: Session, locations: readonly Location[]): void {
  // Where two are in one file, the first wins.
  for (const { file, line } of locations.toReversed()) {
    const uri = session.uriOf(file);
    if (uri && session.nameOf(uri)) show(uri, line);
  }
}

/** What a panel's view may ask for. */
export function hostApi(session: Session, tab: TabCalls): HostApi {
  const files = (): Input[] => session.state.inputs.files;
  const actions = {
    addFiles: () => addFiles(session),
    hold: () => session.holdFocus(),
    follow: () => session.update({ focus: undefined }),
    cancel: () => session.cancel(),
    retry: () => session.refresh(),
  };
  return guarded({
    ready: tab.ready,
    async page(query, start, count) {
      session.query = query;
      return session.ask((api) => api.page(query, start, count));
    },
    indexOf: (query, id) => session.ask((api) => api.indexOf(query, id)),
    detail: (id) => session.ask((api) => api.detail(id)),
    history: (id) => session.ask((api) => api.history(id)),
    trace: (request) => session.ask((api) => api.trace(request)),
    shares: (filter) => session.ask((api) => api.shares(filter)),
    complete: async (typed) => (await session.ask((api) => api.complete(typed))) ?? [],
    reveal: (location, generation) =>
      generation === session.state.generation && tab.reveal(location),
    follow: (locations) => follow(session, locations),
    focus: (keys) => session.focus(keys),
    correct(change) {
      const mistake = mistakeIn(change);
      if (!mistake) void session.update(change);
      return Promise.resolve(mistake);
    },
    removeInput: (input) => session.update({ files: files().toSpliced(input, 1) }),
    readWhole: (input) =>
      session.update({ files: files().with(input, { ...files()[input], lines: undefined }) }),
    modifiedTimes: () => Promise.resolve(modifiedTimes(session)),
    act: (action) => actions[action](),
    copy: (text) => copy(text),
    async copyMarkdown(id) {
      const api = await session.readyApi();
      await copy(detailMarkdown(await api.detail(id)));
    },
    async copyFix(finding) {
      const api = await session.readyApi();
      const { text, about } = await api.fix(finding);
      await copy(text, about);
    },
    async copyDeletion(query) {
      const api = await session.readyApi();
      const { text, about } = await api.deletion(query);
      await copy(text, about);
    },
    restoreScript: (from) => openRestoreScript(session, from),
    export: (request, destination) =>
      exportReport(session, request, destination === 'clipboard' ? destination : undefined),
  });
}
