import { attachmentOf, isTableName } from '../iptables/table-builder';
import { readRule } from '../iptables/rule-lines';
import { SILENT } from '../reading';
import type { Edit } from './edit';

const COMMAND = /^ip(6?)tables(?:-(legacy|nft))?( .*)$/;
const TABLE = / (?:-t ?|--table[ =])(\S+)/;
const WAIT = / (?:-[wW]|--wait(?:-interval)?)(?: \d+)?(?= |$)/g;
const ACTION =
  / (-[AIDRF]|--(?:append|insert|delete|replace|flush))(?: ([^\s-]\S*))?(?: (\d+))?(?= |$)/;

const ACTIONS: Record<string, Edit['action']> = {
  A: 'append',
  I: 'insert',
  D: 'delete',
  R: 'forget',
  F: 'forget',
};

/** iptables prints the short forms, and people type either. */
const SHORT_OPTIONS = new Map([
  ['--protocol', '-p'],
  ['--proto', '-p'],
  ['--source', '-s'],
  ['--src', '-s'],
  ['--destination', '-d'],
  ['--dst', '-d'],
  ['--in-interface', '-i'],
  ['--out-interface', '-o'],
  ['--match', '-m'],
  ['--jump', '-j'],
  ['--goto', '-g'],
  ['--fragment', '-f'],
]);

const asPrinted = (options: string): string =>
  options
    .replaceAll(/'([^'"]*)'/g, '"$1"')
    .replaceAll(/( --[\w-]+)=/g, '$1 ')
    .replaceAll(/(?<= )--[\w-]+/g, (name) => SHORT_OPTIONS.get(name) ?? name)
    .trim();

/** Undefined for a command that changes no rule, such as `-C` or `-L`. */
export function iptablesEdit(command: string, line: number): Edit | undefined {
  const [, six, tool, words = ''] = COMMAND.exec(command) ?? [];
  const name = TABLE.exec(words)?.[1] ?? 'filter';
  const rest = words.replace(TABLE, '').replaceAll(WAIT, '');
  const found = ACTION.exec(rest);
  if (!found || !isTableName(name)) return undefined;
  const [, option, chain, position] = found;
  const backend = tool === 'nft' ? 'nf_tables' : (tool as 'legacy' | undefined);
  const table: Edit['table'] = { name, families: [six ? 6 : 4], form: 'iptables', backend };
  const action = ACTIONS[option.replaceAll('-', '')[0].toUpperCase()];
  if (action === 'forget' || (action === 'delete' && position))
    return { table, chain, action: 'forget' };
  const options = asPrinted(rest.replace(ACTION, ''));
  if (!chain || !/(?:^| )-[jg] /.test(options)) return undefined;
  const base = attachmentOf(name, chain, { policy: 'accept', line });
  return { table, chain, base, action, rule: readRule(options, line, SILENT) };
}
