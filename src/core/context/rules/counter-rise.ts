import type { Location } from '../../base/problem';
import { isSameTable } from './backends';
import type { Chain, Counted, Rule, RuleTable } from './model';
import type { RuleSet } from './rule-set';

/** How many packets a rule or a policy met between two listings. Rounded counters leave a range. */
export interface Rise {
  least: number;
  most: number;
}

function riseOf(before: Counted | undefined, after: Counted): Rise | undefined {
  if (before?.packets === undefined || after.packets === undefined) return undefined;
  const slack = ((before.roundedTo ?? 0) + (after.roundedTo ?? 0)) / 2;
  const rise = after.packets - before.packets;
  // A counter that fell was zeroed, or its rule was loaded anew.
  return rise + slack < 0 ? undefined : { least: Math.max(0, rise - slack), most: rise + slack };
}

/** Rules that do the same are paired in their order, wherever others were put between them. */
function earlierRule(rule: Rule, chain: Chain, earlier: Chain): Rule | undefined {
  const text = JSON.stringify(rule.steps);
  const isAlike = ({ steps }: Rule): boolean =>
    steps.length === rule.steps.length && JSON.stringify(steps) === text;
  return earlier.rules.filter(isAlike).at(chain.rules.filter(isAlike).indexOf(rule));
}

const tablesIn = ({ tables, linkTables }: RuleSet): RuleTable[] => [...tables, ...linkTables];

/** Of the rule or the policy on a line of `after`. Undefined if either listing has no count for it. */
export function counterRise(
  before: RuleSet,
  after: RuleSet,
  { file, line }: Location,
): Rise | undefined {
  for (const table of tablesIn(after).filter((each) => each.file === file)) {
    for (const chain of table.chains) {
      const rule = chain.rules.find((each) => each.line === line);
      if (!rule && chain.base?.line !== line) continue;
      const earlier = tablesIn(before)
        .find((each) => isSameTable(each, table))
        ?.chains.find(({ name }) => name === chain.name);
      if (rule) return earlier && riseOf(earlierRule(rule, chain, earlier), rule);
      return chain.base && riseOf(earlier?.base, chain.base);
    }
  }
  return undefined;
}

/** All that a rule or a base chain has counted, if `before` does not have it. */
export function countOfNew(
  before: RuleSet,
  after: RuleSet,
  { file, line }: Location,
): number | undefined {
  for (const table of tablesIn(after).filter((each) => each.file === file)) {
    const old = tablesIn(before).find((each) => isSameTable(each, table));
    for (const chain of table.chains) {
      const rule = chain.rules.find((each) => each.line === line);
      if (!rule && chain.base?.line !== line) continue;
      const earlier = old?.chains.find(({ name }) => name === chain.name);
      const isNew = !earlier || (rule !== undefined && !earlierRule(rule, chain, earlier));
      return isNew && !old?.partial ? (rule ?? chain.base)?.packets : undefined;
    }
  }
  return undefined;
}
