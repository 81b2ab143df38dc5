import type { Step } from '../model';
import type { SyntaxNotes } from '../reading';
import { Unreadable } from '../values';
import { extensionSteps, PLAIN_OPTIONS, takes, type Extension } from './matches';
import type { Option } from './option-grammar';
import { targetSteps } from './targets';

interface RuleParts {
  plain: Option[];
  extensions: Extension[];
  target?: Extension;
  jump: 'jump' | 'goto';
}

/** As people type a rule, these stand anywhere after `-p`. */
const OF_PROTOCOL = /^--(?:[sd]port|(?:source|destination)-port|syn|tcp-flags|icmp(?:v6)?-type)$/;

/** An option belongs to the last `-m` or `-j` before it; with neither, to the protocol's `-m`. */
function partsOf(options: readonly Option[]): RuleParts {
  const parts: RuleParts = { plain: [], extensions: [], jump: 'jump' };
  let owner: Extension | undefined;
  for (const option of options) {
    const { name, values } = option;
    if (name === '-m') {
      owner = { name: values.join(' '), options: [] };
      parts.extensions.push(owner);
    } else if (name === '-j' || name === '-g') {
      owner = { name: values.join(' '), options: [] };
      parts.target = owner;
      parts.jump = name === '-g' ? 'goto' : 'jump';
    } else if (PLAIN_OPTIONS[name]) {
      parts.plain.push(option);
    } else if (owner && (!OF_PROTOCOL.test(name) || takes(owner.name, name))) {
      owner.options.push(option);
    } else {
      const protocol = parts.plain.find((plain) => plain.name === '-p')?.values[0]?.toLowerCase();
      const extension = /icmp-?v6|ipv6-icmp/.test(protocol ?? '') ? 'icmp6' : protocol;
      parts.extensions.push({ name: extension ?? name, options: [option] });
    }
  }
  return parts;
}

/** The steps of one rule. A part that is not understood becomes an unknown step. */
export function ruleSteps(options: readonly Option[], line: number, notes: SyntaxNotes): Step[] {
  const { plain, extensions, target, jump } = partsOf(options);
  const steps: Step[] = [];
  const add = (kind: 'unknown-match' | 'unknown-action', read: () => Step[]): void => {
    try {
      steps.push(...read());
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      steps.push({ kind, opaque: notes.notUnderstood(line, error.text) });
    }
  };
  for (const option of plain)
    add('unknown-match', () => PLAIN_OPTIONS[option.name]?.(option) ?? []);
  for (const extension of extensions)
    add('unknown-match', () => extensionSteps(extension, target?.name));
  if (target) add('unknown-action', () => targetSteps(target, jump));
  return steps;
}
