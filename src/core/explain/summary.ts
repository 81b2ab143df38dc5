import type { Location } from '../base/problem';
import { addressPart, filePart, joined, namePart, type Part } from '../base/sentence';
import { clockTime } from '../base/time';
import type { Names } from '../context/names/names';
import type { Value } from '../table/values';
import type { OvnGrounds, Rewrite, RuleCheck, Translation, Unknown } from './rule-check';

const MOST_ALTERNATIVES = 3;

export const linePart = ({ file, line }: Location): Part => filePart(file, line);

function portParts(port: Value | undefined): Part[] {
  return port === undefined ? [] : [':', typeof port === 'number' ? String(port) : namePart(port)];
}

function endParts(address: string, port?: Value): Part[] {
  const needsBrackets = port !== undefined && address.includes(':');
  return [
    ...(needsBrackets ? ['[', addressPart(address), ']'] : [addressPart(address)]),
    ...portParts(port),
  ];
}

/** `shop/db-4pgsx (10.244.2.225)`, or the address alone. */
function namedParts(names: Names, address: string, port?: Value): Part[] {
  const name = names.nameOf(address);
  return name === undefined
    ? endParts(address, port)
    : [namePart(name), ' (', ...endParts(address, port), ')'];
}

/** Where a rule sends a connection, or what it gives it as its source. */
export function rewriteParts(
  { address, lastAddress, ports, unknown }: Rewrite,
  names: Names,
): Part[] {
  const range = ports && (ports[0] === ports[1] ? `${ports[0]}` : `${ports[0]}-${ports[1]}`);
  if (address === undefined) {
    if (!unknown) return [range ? `port ${range}` : 'the same address'];
    return [range ? `the node's address, port ${range}` : "the node's address"];
  }
  if (lastAddress)
    return [addressPart(address), '-', addressPart(lastAddress), range ? `, port ${range}` : ''];
  if (ports && ports[0] !== ports[1]) return [...namedParts(names, address), `, ports ${range}`];
  return namedParts(names, address, ports?.[0]);
}

/** `a`, `a or b`, `a, b, c or 4 more`. Those that read the same count once. */
export function alternatives(items: readonly Part[][], most = MOST_ALTERNATIVES): Part[] {
  const distinct = [
    ...new Map(items.map((parts) => [joined('', [parts]).message, parts])).values(),
  ];
  const hidden = distinct.length - most;
  const shown = hidden > 1 ? [...distinct.slice(0, most), [`${hidden} more`]] : distinct;
  return shown.flatMap((parts, at) => {
    if (at === 0) return parts;
    return [at === shown.length - 1 ? ' or ' : ', ', ...parts];
  });
}

function rewritesOf(
  translations: readonly Translation[],
  end: 'dnat' | 'snat',
  names: Names,
): Part[] {
  const rewrites = translations.flatMap((translation) => translation[end] ?? []);
  if (rewrites.length === 0) return [];
  const by = rewrites.every(({ rule }) => rule.line === rewrites[0].rule.line)
    ? [' by ', linePart(rewrites[0].rule)]
    : [];
  return [...alternatives(rewrites.map((rewrite) => rewriteParts(rewrite, names))), ...by];
}

function freshParts(fresh: readonly Translation[], names: Names): Part[] {
  const sentTo = rewritesOf(fresh, 'dnat', names);
  const seenAs = rewritesOf(fresh, 'snat', names);
  if (sentTo.length === 0)
    return seenAs.length === 0
      ? ['would not translate it']
      : ['would give it no DNAT, and the source ', ...seenAs];
  return [
    'would send it to ',
    ...sentTo,
    ...(seenAs.length === 0 ? [', with no SNAT'] : [', with the source ', ...seenAs]),
  ];
}

function unknownParts({ what, location, needs }: Unknown): Part[] {
  const where = location ? [' (', linePart(location), ')'] : [];
  return [...what.parts, ...where, needs ? `; the output of ${needs} would settle it` : ''];
}

/** `the load balancer Service_shop/db_TCP_cluster` */
export function ovnRowParts({ by }: OvnGrounds): Part[] {
  return by ? [`the ${by.kind}`, ...(by.name ? [' ', namePart(by.name)] : [])] : ['OVN'];
}

function removalParts({ ovn, lines }: RuleCheck): Part[] {
  const removal = ovn?.removal;
  if (!removal) return [];
  const what = removal.of === 'backend' ? 'backend' : 'address';
  const when = removal.time ? ` at ${clockTime(removal.time)}` : '';
  const isCited = lines.length === 1 && lines[0].line === removal.location.line;
  const by = isCited ? [] : [', by ', linePart(removal.location)];
  return [` This entry's ${what} was removed${when}`, ...by, '.'];
}

export function verdictParts(check: RuleCheck | undefined, names: Names): Part[] {
  if (check?.ovn && check.verdict === 'differs') {
    const fresh = rewritesOf(check.fresh, check.fresh[0].snat ? 'snat' : 'dnat', names);
    const now = check.fresh[0].snat ? 'give it the source ' : 'send it to ';
    const parts = fresh.length > 0 ? [now, ...fresh] : ['not translate it'];
    return ['Today OVN would ', ...parts, '.', ...removalParts(check)];
  }
  if (check?.verdict === 'differs')
    return [
      "Today's rules ",
      ...freshParts(check.fresh, names),
      check.restsOnIptablesAlone
        ? ', unless nft list ruleset shows one that iptables does not.'
        : '.',
    ];
  if (!check?.unknown) return [];
  return ['Whether the rules still give this depends on ', ...unknownParts(check.unknown), '.'];
}
