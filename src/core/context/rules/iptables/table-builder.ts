import { remembered } from '../../../base/lists';
import { familyOf, type Family } from '../../network/prefix';
import {
  HOOKS,
  type Attachment,
  type Chain,
  type Hook,
  type Rule,
  type RuleTable,
  type Step,
} from '../model';

interface TableLayout {
  hooks: readonly Hook[];
  priority: (hook: Hook) => number;
}

const FILTER_HOOKS: Hook[] = ['input', 'forward', 'output'];

/** The kernel's five tables. `filter` stands before `security`, which has the same chains. */
const LAYOUTS = new Map<string, TableLayout>([
  ['filter', { hooks: FILTER_HOOKS, priority: () => 0 }],
  ['raw', { hooks: ['prerouting', 'output'], priority: () => -300 }],
  ['mangle', { hooks: HOOKS, priority: () => -150 }],
  [
    'nat',
    {
      hooks: ['prerouting', 'input', 'output', 'postrouting'],
      priority: (hook) => (hook === 'prerouting' || hook === 'output' ? -100 : 100),
    },
  ],
  ['security', { hooks: FILTER_HOOKS, priority: () => 50 }],
]);

export const isTableName = (name: string): boolean => LAYOUTS.has(name);

const HOOK_CHAINS = new Map(HOOKS.map((hook) => [hook.toUpperCase(), hook]));

export const hookOf = (chain: string): Hook | undefined => HOOK_CHAINS.get(chain);

function typeOf(table: string, hook: Hook): Attachment['type'] {
  if (table === 'nat') return 'nat';
  return table === 'mangle' && hook === 'output' ? 'route' : 'filter';
}

function familyIn(step: Step): Family | undefined {
  const pattern = step.kind === 'match' && typeof step.set !== 'string' && step.set.at(0)?.key[0];
  const addresses = step.kind === 'nat' ? step.addresses : pattern;
  return addresses && 'prefixes' in addresses ? familyOf(addresses.prefixes[0]) : undefined;
}

type Policy = Pick<Attachment, 'policy' | 'line' | 'packets' | 'roundedTo'>;

/** Undefined for a chain that is not built in. */
export function attachmentOf(table: string, chain: string, policy: Policy): Attachment | undefined {
  const hook = hookOf(chain);
  const layout = LAYOUTS.get(table);
  return (
    hook &&
    layout && { type: typeOf(table, hook), hook, priority: layout.priority(hook), ...policy }
  );
}

/** What the text around a table says of it. */
interface TableHints extends Pick<RuleTable, 'file' | 'form' | 'backend' | 'namesBackend'> {
  name?: string;
  family?: Family;
}

/** Collects one table of iptables, and works out what its listing leaves unsaid. */
export class TableBuilder {
  /** Lines are known to be missing. */
  partial = false;
  private readonly chains = new Map<string, Chain>();
  private readonly declared = new Set<string>();
  private readonly policies = new Map<Hook, Policy>();
  private readonly kinds = new Set<Step['kind']>();
  private readonly jumpedTo = new Set<string>();
  private family?: Family;

  constructor(private readonly hints: TableHints) {}

  /** Built-in chains are listed first and in the hooks' order, so one out of turn starts a table. */
  isPast(hook: Hook): boolean {
    const place = HOOKS.indexOf(hook);
    const isLater = (name: string): boolean => {
      const other = hookOf(name);
      return other === undefined || HOOKS.indexOf(other) >= place;
    };
    return [...this.chains.keys()].some(isLater);
  }

  declare(name: string, policy?: Policy): void {
    this.chain(name);
    this.declared.add(name);
    const hook = hookOf(name);
    if (hook && policy) this.policies.set(hook, policy);
  }

  add(chain: string, rule: Rule): void {
    this.chain(chain).rules.push(rule);
    for (const step of rule.steps) {
      this.kinds.add(step.kind);
      this.family ??= familyIn(step);
      if ('chain' in step) this.jumpedTo.add(step.chain);
    }
  }

  /** `-S` prints the rules after all the chains, and `-L` below each. Neither has a last line. */
  markOpenEnd(): void {
    const chains = [...this.chains.values()];
    const last =
      this.hints.form === 'iptables' ? chains.findLastIndex(({ rules }) => rules.length > 0) : -1;
    const isEmpty = this.hints.form === 'iptables' && last < 0;
    for (const chain of isEmpty ? chains : chains.slice(last)) chain.mayBeCut = true;
  }

  /** `onStrayJump` is told of each jump to a name that a whole table does not declare. */
  finish(onStrayJump: (rule: Rule, name: string) => void): RuleTable {
    const { file, form, backend, namesBackend } = this.hints;
    const name = this.hints.name ?? this.guessName();
    const layout = LAYOUTS.get(name);
    const family = this.family ?? this.hints.family;
    const chains = [...this.chains.values()].map((chain) => this.attached(chain, name));
    // The nat table had no INPUT chain before Linux 2.6.36.
    const lacksHook = layout?.hooks.some((hook) => hook !== 'input' && !this.policies.has(hook));
    const partial =
      this.partial || lacksHook === true || chains.some((chain) => !this.declared.has(chain.name));
    if (!partial && [...this.jumpedTo].some((chain) => !this.chains.has(chain)))
      this.reportStrayJumps(onStrayJump);
    return {
      file,
      form,
      backend,
      namesBackend,
      name,
      families: [family ?? 4],
      familyGuessed: family === undefined,
      partial,
      chains,
      sets: [],
    };
  }

  private chain(name: string): Chain {
    return remembered(this.chains, name, () => ({ name, rules: [] }));
  }

  private attached(chain: Chain, table: string): Chain {
    const hook = hookOf(chain.name);
    const unlisted: Policy = { policy: 'accept', line: chain.rules.at(0)?.line ?? 0 };
    const base = attachmentOf(table, chain.name, (hook && this.policies.get(hook)) ?? unlisted);
    // A list that has grown keeps room for sixteen more, and most chains have a rule or two.
    const trimmed = { ...chain, rules: chain.rules.slice() };
    return base ? { ...trimmed, base } : trimmed;
  }

  private guessName(): string {
    if (this.kinds.has('nat')) return 'nat';
    const hooks = [...this.policies.keys()].join();
    const [name] = [...LAYOUTS].find(([, layout]) => layout.hooks.join() === hooks) ?? [];
    if (name) return name;
    if (this.kinds.has('notrack') || this.kinds.has('zone')) return 'raw';
    if (this.kinds.has('drop') || this.kinds.has('reject')) return 'filter';
    if (this.kinds.has('mark')) return 'mangle';
    return this.chains.has('PREROUTING') || this.chains.has('POSTROUTING') ? 'nat' : 'filter';
  }

  private reportStrayJumps(onStrayJump: (rule: Rule, name: string) => void): void {
    for (const rule of [...this.chains.values()].flatMap(({ rules }) => rules)) {
      const last = rule.steps.at(-1);
      if (last && 'chain' in last && !this.chains.has(last.chain)) onStrayJump(rule, last.chain);
    }
  }
}
