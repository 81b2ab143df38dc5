// Deleting an entry whose backend or SNAT address has gone is the cure, and must not be undone.
import type { Context } from '../context/context';
import { Explainer, explainerOf } from '../explain/explainer';
import type { DumpSnapshot, Snapshot } from '../investigation/investigation';
import { groupRows } from '../table/groups';
import { TCP } from '../table/protocols';
import { DNAT, natOf, SNAT } from '../table/table';
import { addressOf } from '../table/values';
import type { Objection } from './reasons';

/** The entry's end that the latest rules replace, or that only the earlier rules gave. */
function byRules(before: DumpSnapshot, context: Context): Objection {
  const { table } = before.dump;
  const now = new Explainer({ dump: before.dump, context });
  return (row) => {
    const end = now.mismatch(row);
    const check = end && now.check(row);
    if (!check) return undefined;
    // UDP starts again by itself. TCP is lost for good, so it takes more to leave it out.
    const hadNone = !(natOf(table, row) & (end === 'dnat' ? DNAT : SNAT));
    if (table.protocol[row] === TCP && (check.match ?? hadNone)) return undefined;
    // Where no rule ever gave it, the NAT may be the work of something else, such as OVN.
    const isReplaced = check.fresh.some((fresh) => fresh[end] && !fresh[end].unknown);
    if (!isReplaced && !explainerOf(before).check(row)?.match?.[end]) return undefined;
    return end === 'dnat' ? 'backend-gone' : 'snat-gone';
  };
}

function byEndpoints({ dump: { table } }: DumpSnapshot, { names, network }: Context): Objection {
  const { protocol, original, reply, texts } = table;
  const columns = [protocol, original.dst, original.dport, reply.src];
  const backends = groupRows(table.size, columns, (row) => original.dst[row] !== reply.src[row]);
  const isGone = backends.first.map((row) => {
    const dialled = addressOf(original.dst[row], texts);
    const backend = addressOf(reply.src[row], texts);
    const isOfNode = network?.isLocal(dialled) ?? names.holderOf(dialled)?.kind === 'node';
    const match =
      names.serviceAt(protocol[row], dialled, original.dport[row]) ??
      (isOfNode ? names.serviceAtNodePort(protocol[row], original.dport[row]) : undefined);
    const listed = match && names.backendsOf(match.service.name);
    // A proxy on the node, or the Service's own address in the next zone, is in no such list.
    const isOnTheWay = network?.isLocal(backend) ?? false;
    if (!listed || listed.abridged || isOnTheWay) return false;
    if (names.all.get(backend)?.kind === 'service') return false;
    return !listed.list.some(({ address }) => address === backend);
  });
  return (row) => (isGone[backends.of[row]] ? 'backend-gone' : undefined);
}

function byAddresses({ dump: { table }, context }: DumpSnapshot, { network }: Context): Objection {
  const { original, reply, texts } = table;
  const sources = groupRows(table.size, [reply.dst], (row) => original.src[row] !== reply.dst[row]);
  const isGone = sources.first.map((row) => {
    const address = addressOf(reply.dst[row], texts);
    return context.network?.isLocal(address) && network?.isLocal(address) === false;
  });
  return (row) => (isGone[sources.of[row]] ? 'snat-gone' : undefined);
}

/** `later`: the node's snapshots after `before`, with or without dumps. */
export function goneEndObjection(before: DumpSnapshot, later: readonly Snapshot[]): Objection {
  const contexts = [before, ...later].map(({ context }) => context);
  const withRules = contexts.findLast(({ rules }) => rules);
  const withNames = contexts.findLast(({ names }) => names.backendLists.length > 0);
  const withNetwork = contexts.findLast(({ network }) => network);
  const rules = withRules && byRules(before, withRules);
  const endpoints = withNames && byEndpoints(before, withNames);
  const addresses = withNetwork && byAddresses(before, withNetwork);
  const { protocol } = before.dump.table;

  return (row) => {
    // TCP outlives its rule, as while a pod drains. Before a flush, nobody has meant to end it.
    if (later.length === 0 && protocol[row] === TCP) return undefined;
    return rules?.(row) ?? endpoints?.(row) ?? addresses?.(row);
  };
}
