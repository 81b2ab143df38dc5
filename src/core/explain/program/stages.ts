import type { Attachment, Hook } from '../../context/rules/model';
import type { LinkedTable } from './linked-table';

export interface BaseChain extends Attachment {
  table: LinkedTable;
  name: string;
  /** Of a chain on the hook `ingress` or `egress`, which stands here as the first or last of all. */
  devices?: readonly string[];
}

export type NatEnd = 'dnat' | 'snat';

/** The kernel's way for a packet, as a graph. */
export type Stage = { id: number } & (
  | { kind: 'chain'; base: BaseChain; next: Stage }
  /** Chains of one priority run in an order that no listing shows. No options: too many orders. */
  | { kind: 'either'; options: Stage[] }
  /** A later packet gets the translation of its entry. */
  | { kind: 'translate'; end: NatEnd; next: Stage }
  /** `again`: only if the destination or the mark has changed since. */
  | { kind: 'route'; local: Stage; onward: Stage; again?: boolean }
  | { kind: 'end' }
);

export type ChainStage = Extract<Stage, { kind: 'chain' }>;

export interface Entrances {
  /** For a packet that comes in. */
  remote: Stage;
  /** For a packet that the node sends. */
  local: Stage;
}

export const natEndOf = (hook: Hook): NatEnd =>
  hook === 'prerouting' || hook === 'output' ? 'dnat' : 'snat';

/** NAT chains all run at these priorities. Their own only orders them among themselves. */
const NAT_PRIORITY = { dnat: -100, snat: 100 };
/** Conntrack's own priority in PREROUTING and OUTPUT. */
export const CONNTRACK_PRIORITY = -200;
/** Each subset of tied chains is a stage. */
const MOST_TIED = 6;

const runsAt = ({ type, hook, priority }: BaseChain): number =>
  type === 'nat' ? NAT_PRIORITY[natEndOf(hook)] : priority;

interface Choices {
  /** The packet has an entry already, so it meets no NAT chain. */
  later: boolean;
  /** Follow every order of chains that have the same priority. */
  everyOrder: boolean;
}

class StageBuilder {
  private count = 0;

  constructor(
    private readonly chains: readonly BaseChain[],
    private readonly choices: Choices,
  ) {}

  entrances(): Entrances {
    const end: Stage = { id: this.count++, kind: 'end' };
    const postrouting = this.hook('postrouting', end);
    const arrived: Stage = {
      id: this.count++,
      kind: 'route',
      local: this.hook('input', end),
      onward: this.hook('forward', postrouting),
    };
    const rerouted: Stage = {
      id: this.count++,
      kind: 'route',
      local: postrouting,
      onward: postrouting,
      again: true,
    };
    const output = this.hook('output', rerouted);
    return {
      remote: this.hook('prerouting', arrived),
      local: { id: this.count++, kind: 'route', local: output, onward: output },
    };
  }

  private hook(hook: Hook, after: Stage): Stage {
    const own = this.chains.filter((chain) => chain.hook === hook);
    if (!this.choices.later || hook === 'forward') return this.inOrder(own, after);
    const end = natEndOf(hook);
    const filters = own.filter(({ type }) => type !== 'nat');
    const next = this.inOrder(
      filters.filter(({ priority }) => priority > NAT_PRIORITY[end]),
      after,
    );
    const translate: Stage = { id: this.count++, kind: 'translate', end, next };
    return this.inOrder(
      filters.filter(({ priority }) => priority <= NAT_PRIORITY[end]),
      translate,
    );
  }

  private inOrder(chains: readonly BaseChain[], after: Stage): Stage {
    const sorted = chains.toSorted((a, b) => runsAt(a) - runsAt(b) || a.priority - b.priority);
    let next = after;
    while (sorted.length > 0) {
      const last = sorted[sorted.length - 1];
      const firstTied = sorted.findIndex(
        (chain) => runsAt(chain) === runsAt(last) && chain.priority === last.priority,
      );
      next = this.anyOrder(sorted.splice(this.choices.everyOrder ? firstTied : -1), next);
    }
    return next;
  }

  private anyOrder(tied: readonly BaseChain[], after: Stage): Stage {
    if (tied.length > MOST_TIED) return { id: this.count++, kind: 'either', options: [] };
    const stages = new Map<string, Stage>([['', after]]);
    const stageFor = (left: readonly number[]): Stage => {
      const known = stages.get(left.join());
      if (known) return known;
      const options = left.map((first): Stage => {
        const next = stageFor(left.filter((other) => other !== first));
        return { id: this.count++, kind: 'chain', base: tied[first], next };
      });
      const stage: Stage =
        options.length === 1 ? options[0] : { id: this.count++, kind: 'either', options };
      stages.set(left.join(), stage);
      return stage;
    };
    return stageFor([...tied.keys()]);
  }
}

export const entrancesOf = (chains: readonly BaseChain[], choices: Choices): Entrances =>
  new StageBuilder(chains, choices).entrances();
