import { namespaceName, sameNamespace, type Origin } from '../../base/source';
import { sameHost } from '../../logs/hosts';
import { tellingWords, type Draft } from './draft';
import { wordsOf } from './path-words';
import { identityOf, isSameNode, type Identity } from './same-node';

export interface NodeDrafts {
  name: string;
  /** The words of paths that stand for this node. */
  words: string[];
  drafts: Draft[];
}

export const UNNAMED_NODE = 'node';

/** Only the path as it was given counts: the folders above that say nothing of the incident. */
function nameInPath({ file }: Draft): string | undefined {
  const folders = file.source.name.split(/[\\/]/).slice(0, -1);
  return file.found ? wordsOf(folders).nodes.at(-1) : undefined;
}

/** What Kubernetes calls the node that has these addresses. */
function nameInCluster({ draft, addresses }: Identity): string | undefined {
  const holders = draft.pieces.flatMap((piece) =>
    piece.kind === 'names' ? piece.data.holders : [],
  );
  const nodes = holders.filter(({ kind }) => kind === 'node');
  return nodes.find((node) => node.addresses.some((address) => addresses.has(address)))?.name;
}

/** A name that the inputs state, unlike one that is read into a path. */
function statedName(members: readonly Identity[]): string | undefined {
  const host = members.find(({ draft }) => draft.origin.host)?.draft.origin.host;
  const withAddresses = members.findLast(({ addresses }) => addresses.size > 0);
  return host ?? (withAddresses && nameInCluster(withAddresses));
}

function guessedName(members: readonly Identity[]): string {
  const [{ name, draft }] = members;
  const isShared = name !== '' && members.every((member) => member.name === name);
  return isShared ? name : (nameInPath(draft) ?? UNNAMED_NODE);
}

function areOtherNamespaces(a: Origin, b: Origin): boolean {
  if (a.netnsInode && b.netnsInode && a.bootId === b.bootId) return a.netnsInode !== b.netnsInode;
  return !sameNamespace(a.namespace, b.namespace);
}

/** A snapshot with no host name must not join two that have different ones. */
function belongsTo(members: readonly Identity[], identity: Identity): boolean {
  const { host } = identity.draft.origin;
  if (areOtherNamespaces(identity.draft.origin, members[0].draft.origin)) return false;
  const named = members.find(({ draft }) => draft.origin.host)?.draft.origin.host;
  if (host && named) return sameHost(host, named);
  return [members[0], members[members.length - 1]].some((member) => isSameNode(member, identity));
}

/** Each namespace has a table of its own, and so counts as a node beside the others. */
function nameAmong(members: readonly Identity[], groups: readonly Identity[][]): string {
  const stated = statedName(members);
  const { namespace } = members[0].draft.origin;
  if (!namespace || groups.length === 1) return stated ?? guessedName(members);
  return [stated ?? [], namespaceName(namespace)].flat().join('/');
}

function unusedName(name: string, nodes: readonly NodeDrafts[]): string {
  let candidate = name;
  for (let count = 2; nodes.some((node) => node.name === candidate); count++) {
    candidate = `${name} (${count})`;
  }
  return candidate;
}

/** `chosen` has the nodes that the user gave to snapshots, by key. */
export function sortIntoNodes(
  drafts: readonly Draft[],
  chosen: Readonly<Record<string, string>> = {},
): NodeDrafts[] {
  const telling = tellingWords(drafts.map(({ words }) => words.nodes));
  const groups: Identity[][] = [];
  for (const draft of drafts) {
    const identity = identityOf(draft, telling);
    const group = groups.find((members) => belongsTo(members, identity));
    if (group) group.push(identity);
    else groups.push([identity]);
  }

  const nodes: NodeDrafts[] = [];
  for (const members of groups) {
    const words = members
      .flatMap(({ draft }) => draft.words.nodes)
      .filter((word) => telling.includes(word));
    const own = members.map(({ draft }) => draft).filter(({ key }) => !chosen[key]);
    const stated = statedName(members);
    if (stated && groups.length > 1) words.push(stated.toLowerCase());
    const { namespace } = members[0].draft.origin;
    if (namespace && groups.length > 1) words.push(namespaceName(namespace).toLowerCase());
    nodes.push({
      name: unusedName(nameAmong(members, groups), nodes),
      words: [...new Set(words)],
      drafts: own,
    });
  }
  for (const draft of drafts) {
    const name = chosen[draft.key];
    const node = nodes.find((each) => each.name === name);
    if (node) node.drafts.push(draft);
    else if (name) nodes.push({ name, words: [], drafts: [draft] });
  }
  return nodes.filter((node) => node.drafts.length > 0);
}
