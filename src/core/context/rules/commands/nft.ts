import { attachmentOf } from '../iptables/table-builder';
import type { Attachment, Rule } from '../model';
import { familiesOf, layerOf } from '../nft/reader';
import { readRule } from '../nft/steps';
import { SILENT } from '../reading';
import type { Edit } from './edit';

const COMMAND = new RegExp(
  '^nft (?:-\\S+ )*(?<verb>add|insert|replace|delete|flush) (?<object>rule|chain|table) ' +
    '(?:(?<family>ip6?|inet|arp|bridge|netdev) )?(?<name>\\S+)(?: (?<chain>\\S+))?' +
    '(?: (?:position|handle|index) \\d+)?(?: (?<text>.*))?$',
);

/** The shell takes single quotes and backslashes away. Double ones may be its own, or nft's. */
const unquoted = (command: string): string =>
  command.replace(/^(nft (?:-\S+ )*)"(.*)"$/, '$1$2').replaceAll(/['\\]/g, '');

const HOOK_NAMES: Record<string, string | undefined> = {
  dstnat: 'prerouting',
  srcnat: 'postrouting',
};

/** The command does not show where its chain is attached. People name a base chain for its hook. */
function likelyBase(chain: string, { steps, line }: Rule): Attachment | undefined {
  const translates = steps.some(
    (step) => step.kind === 'nat' || (step.kind === 'map' && typeof step.use === 'object'),
  );
  const name = (HOOK_NAMES[chain] ?? chain).toUpperCase();
  return attachmentOf(translates ? 'nat' : 'filter', name, { policy: 'accept', line });
}

/** Undefined for a command that changes no rule, such as `list` or one under `--check`. */
export function nftEdit(command: string, line: number): Edit | undefined {
  if (/^nft ['"]?flush ruleset/.test(command)) return { action: 'forget' };
  const groups: Partial<Record<string, string>> = COMMAND.exec(unquoted(command))?.groups ?? {};
  const { verb, object, family, name, chain, text } = groups;
  if (name === undefined || / (?:-c|--check) /.test(command)) return undefined;
  const table: Edit['table'] = {
    name,
    families: familiesOf(family),
    layer: layerOf(family),
    form: 'nft',
    backend: 'nf_tables',
  };
  if (verb !== 'add' && verb !== 'insert') return { table, chain, action: 'forget' };
  if (object !== 'rule' || chain === undefined || text === undefined) return undefined;
  // nft takes `dnat 10.0.0.1`, and prints `dnat to 10.0.0.1`.
  const rule = readRule(text.replace(/\b([sd]nat) (?=[\d[])/, '$1 to '), line, SILENT);
  return {
    table,
    chain,
    base: likelyBase(chain, rule),
    action: verb === 'add' ? 'append' : 'insert',
    rule,
  };
}
