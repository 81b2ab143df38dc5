import type { Scope } from '../../table/scope';
import { commandsIn, isOnlyQuoted, type Command } from '../commands/trace';
import type { Mention } from '../flush';
import { KUBERNETES_FORMATS } from './kubernetes';
import { DAEMON_FORMATS, TOOL_FORMATS } from './linux';
import type { LogFormat } from './log-format';
import { OVN_FORMATS } from './ovn';
import { OVS_FORMATS } from './ovs';
import { zoneScope } from './scopes';

export const LOG_FORMATS: readonly LogFormat[] = [
  ...OVS_FORMATS,
  ...OVN_FORMATS,
  ...KUBERNETES_FORMATS,
  ...DAEMON_FORMATS,
  ...TOOL_FORMATS,
];

const CONNTRACK_IN_AUDIT_HEX = '636F6E6E747261636B';

/** Every line that a reader of logs cares for holds one of these. The rest are only counted. */
export const KEYWORDS = new RegExp(
  [
    'flush',
    'conntrack',
    CONNTRACK_IN_AUDIT_HEX,
    'ct[ -]zone',
    'connection tracking',
    'Claiming lport [re]',
    'excessive rate',
    'ENOBUFS',
    'Unloading firewall',
    'internal version',
  ].join('|'),
  'gi',
);

/** What a line says of one flush, whenever and wherever the line was written. */
export type Claim = Omit<Mention, 'line' | 'text' | 'time' | 'host'>;

export interface Meaning {
  claims: Claim[];
  /** The line is a trace of these commands. */
  commands?: Command[];
  /** The line is what the conntrack tool answered to a command. */
  isToolOutput?: boolean;
}

const SPEAKS_OF_FLUSHING = /\bflush|\b(?:clear|purg|wip)(?:e|ed|es|s|ing)?\b/i;
const SPEAKS_OF_CONNTRACK = /conntrack|connection tracking|\bct\b/i;
const ZONE = /\bzone(?:[_ ]?id)?[\s=:#]{0,3}(?<zone>\d{1,5})\b/i;

/** Lines with the words of a flush that are none. */
const LOOK_ALIKES: readonly RegExp[] = [
  // What a datapath can do.
  /Feature: ct_flush|supports ct_/i,
  // Flushes of other things.
  /(?:lflow|fdb|mdb|mac|arp|route|neigh\w*)\W{1,3}(?:\w+\W)?flush/i,
  /(?:cache|queues?|journal|dns|ruleset)\W{1,3}(?:\w+\W)?flush/i,
  /flush\w*\W{1,3}(?:\w+\W){0,3}(?:caches?|queues?|journal|dns|routes?|ruleset|chain|flows)\b/i,
  /\w_flush\b|nft flush|FlushAllOnReload|successfully flushed|\bexpect/i,
  // It did not happen.
  /\b(?:fail\w*|error|unable|cannot|skip\w*|not|no|never|without)\b/i,
  // Zones of other kinds.
  /firewalld|(?:availability|interconnect|remote|time|dns|stale) ?zone|zone limit/i,
];

/** For a line that speaks of flushing in no known format: what it may be about, if conntrack. */
function hintedScopes(message: string): Scope[] {
  const zone = ZONE.exec(message)?.groups;
  const isOnTopic = SPEAKS_OF_CONNTRACK.test(message) || (zone && /flush/i.test(message));
  if (!isOnTopic || LOOK_ALIKES.some((pattern) => pattern.test(message))) return [];
  return zone ? zoneScope(zone) : [{ partial: true }];
}

function formatMeaning(format: LogFormat, groups: Record<string, string> = {}): Meaning {
  const { source, strength, fromDatapath, released } = format;
  const claimOf = (scope: Scope): Claim => ({
    strength,
    scope,
    source,
    fromDatapath,
    owner: groups.owner,
    released,
  });
  return {
    claims: format.scopes(groups).map(claimOf),
    isToolOutput: TOOL_FORMATS.includes(format),
  };
}

function commandClaims({ source, scopes, elsewhere }: Command): Claim[] {
  return scopes.map((scope) => ({ strength: 'likely', scope, source, elsewhere }));
}

function hints(message: string): Claim[] {
  const verb = message.search(SPEAKS_OF_FLUSHING);
  if (verb < 0 || isOnlyQuoted(message, verb)) return [];
  const source = 'a line in unknown wording';
  return hintedScopes(message).map((scope) => ({ strength: 'possible', scope, source }));
}

export function meaningOf(message: string): Meaning {
  for (const format of LOG_FORMATS) {
    const match = format.pattern.exec(message);
    if (!match) continue;
    return isOnlyQuoted(message, match.index)
      ? { claims: [] }
      : formatMeaning(format, match.groups);
  }
  const commands = commandsIn(message);
  if (commands.length > 0) return { claims: commands.flatMap(commandClaims), commands };
  return { claims: hints(message) };
}
