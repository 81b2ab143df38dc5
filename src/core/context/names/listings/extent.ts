// How much of the cluster a listing holds, by its command or else by what is in it.
import { wordsIn } from '../../text/lines';
import { isPiped } from '../../text/prompts';
import type { BackendList, Extent, NameList } from '../model';

const GET = /^(?:kubectl|oc|k)\b.*? get (?<rest>[^|>]*)/;
const SELECTOR = /(?:^| )(?:-l|--selector|--field-selector|-f|--filename|--raw)/;
const ALL_NAMESPACES = / (?:-A|--all-namespaces(?:=true)?)(?: |$)/;
const OPTION = /(?:^| )(?:(?:-[noL]|--(?:namespace|output|context|kubeconfig|sort-by)) +\S+|-\S+)/g;

function extentOfCommand(command: string): Extent | undefined {
  if (isPiped(command)) return 'some';
  const rest = GET.exec(command)?.groups?.rest;
  if (rest === undefined) return undefined;
  if (SELECTOR.test(rest)) return 'some';
  const [kinds, name] = wordsIn(rest.replace(OPTION, ''));
  if (name !== undefined || kinds.includes('/')) return 'named';
  return ALL_NAMESPACES.test(command) ? 'cluster' : 'namespace';
}

/** `hasNamespaces`: it is a table with that column, which kubectl prints only for all of them. */
export function extentOf(list: NameList, command = '', hasNamespaces = false): Extent {
  const asked = extentOfCommand(command);
  if (asked) return asked;
  if (hasNamespaces) return 'cluster';
  const pods = list.holders.filter(({ kind }) => kind === 'pod');
  const names = [
    ...[...pods, ...list.services].map(({ name }) => name),
    ...list.backendLists.map(({ service }) => service),
  ];
  // Every cluster has this Service, and pods of its own. A selector would have left them out.
  const hasOwn =
    names.includes('default/kubernetes') ||
    pods.some(({ name }) => name.startsWith('kube-system/'));
  if (hasOwn && new Set(names.map((name) => name.split('/')[0])).size > 1) return 'cluster';
  return new Set(names).size > 1 ? 'namespace' : 'some';
}

/** A listing that has lost objects. A lost slice could be any Service's, unless `mayLack` knows better. */
export function asPart(
  list: NameList,
  mayLack: (slice: BackendList) => boolean = () => true,
): NameList {
  const backendLists = list.backendLists.map((each) =>
    each.source === 'EndpointSlice' && mayLack(each)
      ? { ...each, abridged: true, leftOut: undefined }
      : each,
  );
  return { ...list, extent: 'some', backendLists };
}
