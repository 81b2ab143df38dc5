// The fields that no dump prints. Each refuses a value that cannot match for lack of an input, as
// an empty list would read as "there are none".
import { counted, quoted } from '../base/words';
import { explainerOf } from '../explain/explainer';
import { RULES_VERDICTS } from '../explain/rule-check';
import type { Finding } from '../findings/finding';
import { CHECKS } from '../findings/registry';
import { sameHost } from '../logs/hosts';
import type { FilterField } from './fields';
import { FilterError, suggestion } from './filter-error';
import type { Word } from './grammar';
import { maskOf } from './masks';
import { addressesTest } from './networks';
import type { FilterContext, RowsTest } from './subject';

export interface ContextField extends FilterField {
  type: 'context';
  /** Passes the rows that have any of these values. */
  test: (values: readonly Word[], context: FilterContext) => RowsTest;
}

/** `*` stands for any text, and the namespace may be left out. */
function matchesName(pattern: string, name: string): boolean {
  const whole = name.toLowerCase();
  const compared = pattern.includes('/') ? whole : whole.slice(whole.indexOf('/') + 1);
  const [start, ...pieces] = pattern.toLowerCase().split('*');
  const end = pieces.pop();
  if (end === undefined) return compared === start;
  let at = start.length;
  for (const piece of pieces) {
    const found = compared.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return compared.startsWith(start) && compared.slice(at).endsWith(end);
}

/** Every name that the inputs give, at any moment. */
export function knownNames({ investigation }: FilterContext): Set<string> {
  const lists = new Set(investigation?.snapshots.map(({ context }) => context.names));
  if (investigation) lists.add(investigation.names);
  return new Set([...lists].flatMap(({ all }) => [...all.values()].map(({ name }) => name)));
}

export function namesMatching({ text }: Word, known: ReadonlySet<string>): string[] {
  return [...known].filter((name) => matchesName(text, name));
}

function nameTest(values: readonly Word[], context: FilterContext): RowsTest {
  const known = knownNames(context);
  const namesFor = (word: Word): string[] => {
    const names = namesMatching(word, known);
    if (names.length > 0) return names;
    if (known.size === 0) {
      throw new FilterError(
        'No names were given. Add the output of kubectl get or docker inspect.',
        word,
      );
    }
    throw new FilterError(
      `Nothing is named ${quoted(word.text)}.${suggestion(word.text, known)}`,
      word,
    );
  };
  const wanted = new Set(values.flatMap(namesFor));
  return ({ size, original, reply, texts }, snapshot) => {
    // An address can change hands, so the snapshot's own name for it comes last and wins.
    const named = new Map([
      ...(context.investigation?.names.all ?? []),
      ...(snapshot?.context.names.all ?? []),
    ]);
    const addresses = [...named]
      .filter(([, { name }]) => wanted.has(name))
      .map(([address]) => address);
    const columns = [original.src, original.dst, reply.src, reply.dst];
    return maskOf(size, columns, addressesTest(new Set(addresses), texts));
  };
}

function nodeTest(values: readonly Word[], { investigation }: FilterContext): RowsTest {
  const nodes = investigation?.nodes.map(({ name }) => name) ?? [];
  const wanted = values.flatMap((word) => {
    const own = nodes.filter((node) => sameHost(node, word.text));
    if (own.length > 0) return own;
    throw new FilterError(
      `There is no node ${quoted(word.text)}.${suggestion(word.text, nodes)}`,
      word,
    );
  });
  return ({ size }, snapshot) => {
    const isWanted = snapshot !== undefined && wanted.includes(snapshot.node);
    return new Uint8Array(size).fill(Number(isWanted));
  };
}

const NO_VERDICT = 'none';
const RULES_WORDS: readonly string[] = [...RULES_VERDICTS, NO_VERDICT];

function rulesTest(values: readonly Word[], { investigation }: FilterContext): RowsTest {
  const stranger = values.find(({ text }) => !RULES_WORDS.includes(text.toLowerCase()));
  if (stranger) {
    const advice = suggestion(stranger.text, RULES_WORDS);
    throw new FilterError(`rules cannot be ${quoted(stranger.text)}.${advice}`, stranger);
  }
  if (!investigation?.snapshots.some(({ context }) => context.rules ?? context.ovn)) {
    const advice =
      'Add the output of iptables-save or nft list ruleset, or the northbound database of OVN.';
    throw new FilterError(`No rules were given. ${advice}`, values[0]);
  }
  const wanted = new Set(values.map(({ text }) => text.toLowerCase()));
  return ({ size }, snapshot) => {
    const explainer = snapshot && explainerOf(snapshot);
    const isWanted = (row: number): boolean => wanted.has(explainer?.verdict(row) ?? NO_VERDICT);
    return new Uint8Array(size).map((_, row) => Number(isWanted(row)));
  };
}

const ANY_FINDING = 'any';
const FINDING_WORDS = [...CHECKS.map(({ code }) => code), ANY_FINDING];

function findingsCalled(word: Word, findings: readonly Finding[] | undefined): readonly Finding[] {
  if (!findings) throw new FilterError('finding is a field of diagnose and analyze only.', word);
  const text = word.text.toLowerCase();
  if (text === ANY_FINDING) return findings;
  if (FINDING_WORDS.includes(text)) return findings.filter(({ code }) => code === text);
  if (!/^\d+$/.test(text)) {
    const advice = suggestion(text, FINDING_WORDS);
    throw new FilterError(`No finding has the code ${quoted(word.text)}.${advice}`, word);
  }
  const numbered = findings.filter((_, index) => index + 1 === Number(text));
  if (numbered.length > 0) return numbered;
  throw new FilterError(`This result has ${counted(findings.length, 'finding')}.`, word);
}

function findingTest(values: readonly Word[], { findings }: FilterContext): RowsTest {
  const wanted = values.flatMap((word) => findingsCalled(word, findings));
  return ({ size }, snapshot) => {
    const mask = new Uint8Array(size);
    const own = wanted
      .flatMap(({ entries }) => entries)
      .filter((each) => each.snapshot === snapshot);
    for (const { rows } of own) {
      for (const row of rows) mask[row] = 1;
    }
    return mask;
  };
}

const wordsOf = (words: readonly string[]): FilterField['words'] =>
  new Map(words.map((word) => [word, []]));

export const CONTEXT_FIELDS: readonly ContextField[] = [
  {
    name: 'name',
    about: 'The name of an address in any position',
    type: 'context',
    wholeFlow: true,
    test: nameTest,
  },
  { name: 'node', about: 'The node that holds the entry', type: 'context', test: nodeTest },
  {
    name: 'rules',
    about: 'Whether the rules give its NAT today',
    type: 'context',
    words: wordsOf(RULES_WORDS),
    test: rulesTest,
  },
  {
    name: 'finding',
    about: 'A finding that it belongs to, by number or code',
    type: 'context',
    words: wordsOf(FINDING_WORDS),
    wholeFlow: true,
    test: findingTest,
  },
];
