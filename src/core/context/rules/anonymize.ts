import { maskLocation, type Masks } from '../masks';
import type {
  Addresses,
  Element,
  Expression,
  Ipset,
  IpsetList,
  NamedSet,
  Nat,
  Opaque,
  Pattern,
  RuleListing,
  RuleTable,
  SetSource,
  Step,
  Verdict,
} from './model';
import { isTableName } from './iptables/table-builder';
import { IPVS_CHAIN, IPVS_SET, isOfKubeProxy } from './well-known';

const ADDRESS_FIELDS: Expression[] = [
  'source',
  'destination',
  'originalSource',
  'originalDestination',
];

/** Replaced addresses share their prefixes, and no other bits. */
const masksAddress = (key: Expression): boolean =>
  typeof key === 'object' && ADDRESS_FIELDS.includes(key.left);
const LOST_BITS: Opaque = {
  reason: 'match',
  name: 'bits of an address that anonymising does not keep',
};

/** Replaces the addresses and names in rules, so that they still give the same verdicts. */
class RuleMasker {
  constructor(private readonly masks: Masks) {}

  table(table: RuleTable): RuleTable {
    const { masks } = this;
    return {
      ...table,
      file: masks.file(table.file),
      name:
        isTableName(table.name) || isOfKubeProxy(table.name)
          ? table.name
          : masks.name('table', table.name),
      chains: table.chains.map((chain) => ({
        ...chain,
        name: this.chainName(chain.name),
        onDevices: chain.onDevices && {
          ...chain.onDevices,
          devices: chain.onDevices.devices.map((name) => masks.name('interface', name)),
        },
        rules: chain.rules.map((rule) => ({
          ...rule,
          steps: rule.steps.map((step) => this.step(step)),
        })),
      })),
      sets: table.sets.map((set) => this.namedSet(set)),
    };
  }

  ipset(set: Ipset): Ipset {
    return {
      ...set,
      ...this.namedSet(set),
      location: maskLocation(set.location, this.masks),
      members: set.members?.map((name) => this.setName(name)),
    };
  }

  private namedSet({ name, elements, opaque }: NamedSet): NamedSet {
    return {
      name: this.setName(name),
      elements: elements.map((element) => this.element(element)),
      opaque: opaque && this.opaque(opaque),
    };
  }

  private setName(name: string): string {
    return IPVS_SET.test(name) ? name : this.masks.name('set', name);
  }

  private chainName(name: string): string {
    return name === IPVS_CHAIN || isOfKubeProxy(name) ? name : this.masks.name('chain', name);
  }

  private step(step: Step): Step {
    switch (step.kind) {
      case 'match':
      case 'map':
        if (step.keys.some(masksAddress))
          return {
            kind: step.kind === 'map' ? 'unknown-action' : 'unknown-match',
            opaque: LOST_BITS,
          };
        if (step.kind === 'map' && typeof step.use === 'object')
          return { ...step, set: this.set(step.set), use: this.nat(step.use) };
        return { ...step, set: this.set(step.set) };
      case 'change-set':
        return { ...step, name: this.setName(step.name) };
      case 'nat':
        return this.nat(step);
      case 'jump':
      case 'goto':
        return this.verdict(step);
      case 'unknown-match':
      case 'unknown-action':
        return { ...step, opaque: this.opaque(step.opaque) };
      default:
        return step;
    }
  }

  private nat(nat: Nat): Nat {
    return { ...nat, addresses: nat.addresses && this.addresses(nat.addresses) };
  }

  private verdict(verdict: Verdict): Verdict {
    return 'chain' in verdict ? { ...verdict, chain: this.chainName(verdict.chain) } : verdict;
  }

  private opaque(opaque: Opaque): Opaque {
    const { reason, name } = opaque;
    return reason === 'match' || name === undefined ? opaque : { reason, name: this.setName(name) };
  }

  private set(set: SetSource): SetSource {
    return typeof set === 'string'
      ? this.setName(set)
      : set.map((element) => this.element(element));
  }

  private element({ key, value, ...rest }: Element): Element {
    const patterns = (list: Pattern[]): Pattern[] => list.map((pattern) => this.pattern(pattern));
    return {
      key: patterns(key),
      value: Array.isArray(value) ? patterns(value) : value && this.verdict(value),
      ...rest,
    };
  }

  private pattern(pattern: Pattern): Pattern {
    if ('prefixes' in pattern) return this.addresses(pattern);
    if (!('name' in pattern) || pattern.name === '') return pattern;
    return { ...pattern, name: this.masks.name('interface', pattern.name) };
  }

  private addresses({ prefixes }: Addresses): Addresses {
    return { prefixes: prefixes.map((prefix) => this.masks.prefix(prefix)) };
  }
}

export function anonymizeRules(listing: RuleListing, masks: Masks): RuleListing {
  const masker = new RuleMasker(masks);
  return { ...listing, tables: listing.tables.map((table) => masker.table(table)) };
}

export function anonymizeIpsets({ sets, isOfOneSet }: IpsetList, masks: Masks): IpsetList {
  const masker = new RuleMasker(masks);
  return { sets: sets.map((set) => masker.ipset(set)), isOfOneSet };
}
