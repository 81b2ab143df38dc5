// The extensions of iptables-nft, where nft cannot translate them.
import { parseRemarks } from '../iptables/column-grammar';
import { readRule } from '../iptables/rule-lines';
import { isHarmlessTarget } from '../iptables/targets';
import type { Step } from '../model';
import type { SyntaxNotes } from '../reading';

const COMPAT_STEPS = new Map<string, Step[]>([
  ['match comment', []],
  ['match nfacct', []],
  ['target SET', []],
  ['target TCPMSS', [{ kind: 'mss' }]],
  ['target REJECT', [{ kind: 'reject' }]],
  ['target MASQUERADE', [{ kind: 'nat', type: 'masquerade' }]],
  ['target MARK', [{ kind: 'mark', field: 'mark', value: 'opaque' }]],
  [
    'target CONNMARK',
    [
      { kind: 'mark', field: 'mark', value: 'opaque' },
      { kind: 'mark', field: 'connectionMark', value: 'opaque' },
    ],
  ],
]);

/** From 1.0.6 on, nft prints only the name: `xt match "set"`. */
export function compatSteps(role: string, name: string): Step[] {
  if (role === 'target' && isHarmlessTarget(name)) return [];
  const kind = role === 'match' ? 'unknown-match' : 'unknown-action';
  return COMPAT_STEPS.get(`${role} ${name}`) ?? [{ kind, opaque: { reason: 'compat' } }];
}

interface Parts {
  /** Those that nft has translated, up to the first that it has not. */
  matches: string;
  extensions: string[];
  /** With the target, if nft has translated it. */
  counter: string;
  target?: string;
}

/** iptables-nft gives every rule a counter, between its matches and its target. */
const COUNTER = /(?:^| )counter(?= packets \d| |$)/;
const HASH = /(?:^| )# /;

export const isCompatRule = (text: string): boolean =>
  text.startsWith('# ') && / counter(?: packets \d|$| [a-z#])/.test(text);

/** Older releases print each after a `#`, in the words of `iptables -L`. Undefined if there is none. */
export function splitAtExtensions(text: string): Parts | undefined {
  const bare = text.replaceAll(/"[^"]*"|\/\*.*?\*\//g, (quoted) => '_'.repeat(quoted.length));
  const at = bare.search(COUNTER);
  if (at < 0 || !HASH.test(bare)) return undefined;
  const [matches, ...extensions] = text.slice(0, at).split(HASH);
  const targetAt = bare.indexOf(' # ', at);
  if (targetAt < 0) return { matches, extensions, counter: text.slice(at) };
  return {
    matches,
    extensions,
    counter: text.slice(at, targetAt),
    target: text.slice(targetAt + 3),
  };
}

/** Most targets begin with their name. */
function targetNamedIn(words: string): string | undefined {
  if (/^(?:add|del|map)-set /.test(words)) return 'SET';
  if (words.startsWith('nflog-')) return 'NFLOG';
  if (words.startsWith('reject-with ')) return 'REJECT';
  return /^[A-Z]{2,}\b/.exec(words)?.[0];
}

const UNPRINTED: SyntaxNotes = { notUnderstood: () => ({ reason: 'compat' }) };

export function extensionSteps(words: string, role: 'match' | 'target', line: number): Step[] {
  const [, name, more] = /^xt_(\w+)( .*)?/.exec(words) ?? [];
  if (name) return [...compatSteps(role, name), ...(more ? compatSteps('match', '') : [])];
  const target = role === 'target' ? targetNamedIn(words) : '';
  const row = target === undefined ? undefined : parseRemarks(words, target);
  // A match that nft has translated may follow, with nothing to show where it begins.
  if (!row || row.unread.length > 0) return compatSteps(role, '');
  const { steps } = readRule(row.options.trim(), line, UNPRINTED);
  return steps.some(({ kind }) => kind === 'jump') ? compatSteps(role, '') : steps;
}
