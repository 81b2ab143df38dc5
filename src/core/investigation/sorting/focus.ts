// `compare` and `analyze` are about one node, though a folder may hold many.
import { InputError, type Problem } from '../../base/problem';
import { hostPart, joined, say, type Sentence } from '../../base/sentence';
import { digits } from '../../base/words';
import type { Request } from '../request';
import { sameHost } from '../../logs/hosts';
import { type Draft } from './draft';
import type { NodeDrafts } from './nodes';

const MOST_NAMED = 8;

export interface Focus {
  node: NodeDrafts;
  /** The nodes to choose from, where there is a choice. */
  choices: string[];
  problems: Problem[];
  /** The user named a node that is not there, and another was taken. */
  missingNode?: InputError;
}

function namesOf(nodes: readonly NodeDrafts[]): Sentence {
  const names = nodes.slice(0, MOST_NAMED).map(({ name }) => hostPart(name));
  const more = nodes.length > MOST_NAMED ? [`${digits(nodes.length - MOST_NAMED)} more`] : [];
  return joined('nodes', [...names, ...more], ', ');
}

/** The inputs that are folders with dumps of more than one node. */
function mixedInputs(nodes: readonly NodeDrafts[]): Set<number> {
  const inputs = nodes.flatMap(({ drafts }) => [
    ...new Set(drafts.filter(({ file }) => file.found).map(({ file }) => file.input)),
  ]);
  return new Set(inputs.filter((input, index) => inputs.indexOf(input) !== index));
}

const answersTo = ({ name, words }: NodeDrafts, wanted: string): boolean =>
  sameHost(name, wanted) || words.includes(wanted.toLowerCase());

/** Dumps that the user named stay, whatever their nodes: a comparison says so if they differ. */
export function focusOnOneNode(all: readonly NodeDrafts[], request: Request): Focus | undefined {
  const nodes = all
    .map((node) => ({ ...node, drafts: node.drafts.filter(({ dump }) => dump) }))
    .filter(({ drafts }) => drafts.length > 0);
  if (nodes.length === 0) return undefined;
  const mixed = mixedInputs(nodes);
  const drafts = nodes.flatMap((node) => node.drafts);
  if (mixed.size === 0) {
    return {
      node: { ...nodes[0], words: nodes.flatMap(({ words }) => words), drafts },
      choices: [],
      problems: [],
    };
  }

  const file = request.inputs[[...mixed][0]].source.name;
  const wanted = request.settings.node;
  const answering = wanted ? nodes.filter((node) => answersTo(node, wanted)) : [];
  const named = answering.at(0);
  const lacks = say(
    'no-such-node',
  )`it has no dump of ${hostPart(wanted ?? '')}. It has ${namesOf(nodes)}.`;
  const [fullest] = nodes.toSorted((a, b) => b.drafts.length - a.drafts.length);
  const node = named ?? fullest;
  // In two bundles with unrelated names, the user's word is all that joins a node's dumps.
  const nodeIn = (input: number): NodeDrafts =>
    answering.find((each) => each.drafts.some(({ file }) => file.input === input)) ?? node;
  const stays = (draft: Draft): boolean =>
    !mixed.has(draft.file.input) || nodeIn(draft.file.input).drafts.includes(draft);
  const advice = 'Choose another (--node), or diagnose the folder to read them all.';
  const notice = say(
    'several-nodes',
  )`It has dumps of ${namesOf(nodes)}. Only ${hostPart(node.name)} was read. ${advice}`;
  return {
    node: { ...node, drafts: drafts.filter(stays) },
    choices: nodes.map(({ name }) => name),
    problems: named ? [] : [{ file, ...notice }],
    missingNode: wanted && !named ? new InputError(lacks, file) : undefined,
  };
}
