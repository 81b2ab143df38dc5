// `ip xfrm policy`, which says what IPsec takes, and holds no keys.
import type { Location } from '../../base/problem';
import { PROTOCOLS } from '../../table/protocols';
import { unreadLine, type ContextKind, type ContextLine } from '../kind';
import { maskLocation } from '../masks';
import { canonicalPrefix } from './prefix';

export interface IpsecPolicy {
  source: string;
  destination: string;
  protocol?: number;
  sourcePort?: number;
  destinationPort?: number;
  /** `in`, `fwd` or `out`. A socket's own policy has none. */
  direction?: string;
  /** Of those that fit, the lowest counts. */
  priority: number;
  action: 'allow' | 'block' | 'protect';
  /** It has a selector that is not evaluated, such as a mark. */
  opaque: boolean;
  location: Location;
}

const SELECTOR = /^src (\S+\/\d+) dst (\S+\/\d+)(?: |$)/;
/** For a paste that has lost its indentation. */
const DETAIL = /^(?:\s|(?:dir|socket|tmpl|proto|level|mark|if_id) )/;

/** `text` is all of its lines. */
function policyIn(text: string, location: Location): IpsecPolicy | undefined {
  const [own, template] = text.split(/\stmpl /) as [string, string?];
  const valueOf = (key: string): string | undefined =>
    new RegExp(`(?:^|\\s)${key} (\\S+)`).exec(own)?.[1];
  const [source, destination] = ['src', 'dst'].map((key) => canonicalPrefix(valueOf(key) ?? ''));
  const direction = valueOf('dir');
  if (!source || !destination || !(direction ?? valueOf('socket'))) return undefined;
  const protocolName = valueOf('proto');
  const protocol = PROTOCOLS.get(protocolName ?? '');
  const allows = template === undefined ? 'allow' : 'protect';
  return {
    source,
    destination,
    protocol,
    sourcePort: Number(valueOf('sport')) || undefined,
    destinationPort: Number(valueOf('dport')) || undefined,
    direction,
    priority: Number(valueOf('priority') ?? 0),
    action: valueOf('action') === 'block' ? 'block' : allows,
    opaque:
      ['mark', 'if_id', 'dev', 'type', 'key'].some(valueOf) ||
      (protocolName !== undefined && protocol === undefined),
    location,
  };
}

export const ipsecPolicies: ContextKind<IpsecPolicy[]> = {
  title: 'IPsec policies',
  recognize: (text) => SELECTOR.test(text),
  read({ file, problems }) {
    const blocks: ContextLine[] = [];
    return {
      take({ text, number }) {
        const last = blocks.at(-1);
        if (SELECTOR.test(text)) blocks.push({ text, number });
        else if (last && DETAIL.test(text)) last.text += ` ${text}`;
        else return text === '';
        return true;
      },
      finish() {
        const policies = blocks.flatMap(({ text, number }) => {
          const policy = policyIn(text, { file, line: number });
          if (!policy) problems.add(number, unreadLine('an IPsec policy', text));
          return policy ?? [];
        });
        return policies.length === blocks.length ? policies : undefined;
      },
    };
  },
  anonymize: (policies, masks) =>
    policies.map((policy) => ({
      ...policy,
      source: masks.prefix(policy.source),
      destination: masks.prefix(policy.destination),
      location: maskLocation(policy.location, masks),
    })),
};
