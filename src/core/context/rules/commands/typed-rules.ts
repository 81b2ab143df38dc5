// People post a rule as the command that added it.
import { grouped } from '../../../base/lists';
import { namespaceIn, sameNamespace } from '../../../base/source';
import type { ContextPiece, PieceOf } from '../../piece';
import { promptOf, titleOf } from '../../text/prompts';
import type { CommandOrigin } from '../../text/terminal';
import type { Chain, Rule, RuleTable } from '../model';
import type { Edit } from './edit';
import { iptablesEdit } from './iptables';
import { nftEdit } from './nft';

/** No one pastes more. A longer text of them is a script. */
const MOST_COMMANDS = 1000;
const LONGEST_COMMAND = 2000;

const MENTIONS_TOOL = /\b(?:ip6?tables(?:-legacy|-nft)?(?:-restore)?|nft)(?: |$)/;
/** It loads rules that the text does not show. */
const RELOAD = /^(?:ip6?tables(?:-legacy|-nft)?-restore(?!.* (?:-t|--test)\b)|nft (?:-f|--file)\b)/;
/** In backticks, or from the program's name to the end of the sentence. */
const IN_PROSE =
  /`([^`]+)`|\b((?:ip6?tables(?:-legacy|-nft)? -|nft ['"]?(?:add|insert|delete|flush) )[^`]*?)[.,]?$/g;
const BETWEEN_COMMANDS = /\s*(?:&&|\|\|?|(?<!\\);| #| \d?>)\s*/;
const REFUSAL =
  /^(?:ip6?tables[\w-]*(?: v[\d.]+(?: \(\w+\))?)?: |Error: |Bad argument |.*: (?:command )?not found$)/;

interface Typed {
  edit: Edit;
  line: number;
  place: CommandOrigin;
}

function commandsIn(text: string): string[] {
  const whole = (promptOf(text) ?? titleOf(text))?.command;
  const lines = whole
    ? [whole]
    : [...text.matchAll(IN_PROSE)].map(
        ([, quoted, bare]) => (quoted as string | undefined) ?? bare,
      );
  return lines
    .flatMap((line) => line.split(BETWEEN_COMMANDS))
    .flatMap((part) => titleOf(part)?.command ?? []);
}

function editOf(command: string, line: number): Edit | undefined {
  if (RELOAD.test(command)) return { action: 'forget' };
  return iptablesEdit(command, line) ?? nftEdit(command, line);
}

const isSameRule = (a: Rule, b: Rule | undefined): boolean =>
  JSON.stringify(a.steps) === JSON.stringify(b?.steps);

function apply({ chain: name, base, action, rule }: Edit, table: RuleTable): void {
  if (action === 'forget')
    table.chains = table.chains.filter((chain) => name !== undefined && chain.name !== name);
  if (name === undefined || !rule) return;
  const known = table.chains.find((chain) => chain.name === name);
  const chain: Chain = known ?? { name, base, rules: [] };
  if (!known) table.chains.push(chain);
  if (base?.type === 'nat') chain.base = base;
  if (action === 'append') chain.rules.push(rule);
  else if (action === 'insert') chain.rules.unshift(rule);
  else chain.rules = chain.rules.filter((each) => !isSameRule(each, rule));
}

function tablesFrom(edits: readonly Edit[], file: string): RuleTable[] {
  const tables = new Map<string, RuleTable>();
  for (const edit of edits) {
    if (!edit.table) {
      tables.clear();
      continue;
    }
    const key = JSON.stringify(edit.table);
    const table = tables.get(key) ?? {
      ...edit.table,
      file,
      partial: true,
      isFromCommands: true,
      chains: [],
      sets: [],
    };
    tables.set(key, table);
    apply(edit, table);
  }
  return [...tables.values()].filter(({ chains }) => chains.some(({ rules }) => rules.length > 0));
}

function outdates({ edit: { table }, line, place }: Typed, listing: PieceOf<'rules'>): boolean {
  const isHere =
    place.host === listing.host &&
    sameNamespace(namespaceIn(place.ranIn), namespaceIn(listing.ranIn));
  const isEdited = ({ name, families }: RuleTable): boolean =>
    !table || (name === table.name && families.some((each) => table.families.includes(each)));
  return line > listing.lastLine && isHere && listing.data.tables.some(isEdited);
}

/** Gathers the commands of one text that add or remove rules. */
export class TypedRules {
  private typed: Typed[] = [];
  /** A command whose line ended in a backslash. */
  private unfinished?: { text: string; line: number };
  /** The line on which the latest command ended. */
  private lastLine = -1;

  /** Is given each line that is no entry and no part of a listing. */
  take(text: string, number: number, place: CommandOrigin): void {
    if (number === this.lastLine + 1 && REFUSAL.test(text)) {
      this.typed.pop();
      return;
    }
    const { unfinished } = this;
    this.unfinished = undefined;
    if (!unfinished && !MENTIONS_TOOL.test(text)) return;
    const whole = `${unfinished?.text ?? ''}${text}`;
    const line = unfinished?.line ?? number;
    if (whole.length > LONGEST_COMMAND || this.typed.length > MOST_COMMANDS) return;
    if (whole.endsWith('\\')) {
      this.unfinished = { text: whole.replace(/\\$/, ' '), line };
      return;
    }
    for (const command of commandsIn(whole.replaceAll(/\s+/g, ' '))) {
      const edit = editOf(command, line);
      if (!edit) continue;
      this.typed.push({ edit, line, place });
      this.lastLine = number;
    }
  }

  /** A listing, with the first command below it that makes it out of date. */
  withEdit(piece: ContextPiece): ContextPiece {
    if (piece.kind !== 'rules') return piece;
    const editedAt = this.typed.find((typed) => outdates(typed, piece))?.line;
    return editedAt === undefined ? piece : { ...piece, data: { ...piece.data, editedAt } };
  }

  /**
   * A script or a runbook is no record that its commands ran. They count in a text that has entries
   * too, as a report does, and under the prompt of some host.
   */
  pieces(file: string, hasEntries: boolean): PieceOf<'rules'>[] {
    if (this.typed.length > MOST_COMMANDS) return [];
    const kept = this.typed.filter(({ place }) => hasEntries || place.host !== undefined);
    return grouped(kept, ({ place }) => JSON.stringify(place)).flatMap((typed) => {
      const tables = tablesFrom(
        typed.map(({ edit }) => edit),
        file,
      );
      const { line, place } = typed[0];
      const data = { tables, everyTable: false };
      return tables.length > 0 ? { kind: 'rules', file, line, lastLine: line, ...place, data } : [];
    });
  }
}
