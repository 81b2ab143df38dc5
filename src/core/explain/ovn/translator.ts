// What the load balancers and NAT rows of one switch or router give a new connection.
import { addTo, remembered } from '../../base/lists';
import { PrefixMap } from '../../context/network/prefix';
import { backendsIn, endpointIn, type Endpoint } from '../../context/ovn/columns';
import type { Balancer, Datapath, NatRow } from '../../context/ovn/model';
import type { Northbound } from '../../context/ovn/northbound';

/** One VIP of a load balancer. */
export interface Frontend {
  balancer: Balancer;
  /** Undefined where a variable of the template is not known. */
  backends?: Endpoint[];
}

/** In the place of an address that is a variable, and is not known. */
const ANY_ADDRESS = '*';

const keyOf = (protocol: number, { address, port }: Endpoint): string =>
  port === undefined ? address : `${protocol} ${address} ${port}`;

export class Translator {
  /** The load balancers are this datapath's, and no other's. */
  readonly hasOwnBalancers: boolean;
  readonly hasAllBalancers: boolean;
  readonly hasAllNat: boolean;
  readonly vipAddresses = new Set<string>();
  private balancersByBackend?: Map<string, Balancer>;
  private readonly balancers: readonly Balancer[];
  /** By VIP, with the backends as written. Few are ever dialled, so those are read only then. */
  private readonly written = new Map<string, [Balancer, backends: string][]>();
  private readonly frontends = new Map<string, Frontend[]>();
  private readonly byExternal = new Map<string, NatRow[]>();
  private readonly byLogical = new PrefixMap<NatRow>();
  private readonly routers: readonly Datapath[];
  private readonly routersByAddress = new Map<string, Datapath | undefined>();

  /** With no `datapath`, it stands for any of them. */
  constructor(
    private readonly database: Northbound,
    readonly datapath: Datapath | undefined,
    private readonly variables: ReadonlyMap<string, string>,
  ) {
    const balancers = database.balancersOf(datapath);
    this.hasOwnBalancers = balancers.isOwn;
    this.hasAllBalancers = balancers.isWhole;
    this.balancers = balancers.rows;
    for (const balancer of balancers.rows) this.addBalancer(balancer);

    this.routers = datapath ? [datapath] : database.all('Logical_Router').rows;
    const own = datapath && database.some('NAT', datapath.nats);
    const nat = own?.isWhole ? own : database.all('NAT');
    this.hasAllNat = nat.isWhole;
    for (const row of nat.rows) {
      addTo(this.byExternal, row.external, row);
      if (row.type !== 'dnat') this.byLogical.add(row.logical, row);
    }
  }

  /** A VIP with a port comes before one without. */
  frontendsAt(protocol: number, dialled: Endpoint): readonly Frontend[] {
    const exact = keyOf(protocol, dialled);
    const key = this.written.has(exact) ? exact : dialled.address;
    const rows = this.written.get(key);
    if (!rows) return [];
    return remembered(this.frontends, key, () =>
      rows.map(([balancer, text]) => {
        const ends = this.backendsOf(text);
        return { balancer, backends: ends.every((end) => end !== undefined) ? ends : undefined };
      }),
    );
  }

  /** By address, a load balancer that has it as a backend. Only an SNAT asks for this. */
  get backends(): ReadonlyMap<string, Balancer> {
    if (!this.balancersByBackend) {
      this.balancersByBackend = new Map();
      for (const balancer of this.balancers) {
        for (const end of balancer.vips.flatMap(([, text]) => this.backendsOf(text)))
          if (end) this.balancersByBackend.set(end.address, balancer);
      }
    }
    return this.balancersByBackend;
  }

  /** Those at this port whose address is a variable that was not collected. */
  templatesAt(protocol: number, { port }: Endpoint): readonly Frontend[] {
    return this.frontendsAt(protocol, { address: ANY_ADDRESS, port });
  }

  natRowsOf(external: string): readonly NatRow[] {
    return this.byExternal.get(external) ?? [];
  }

  /** The longest prefix wins. One with a condition may leave the packet to the next. */
  snatRowsFor(source: string): NatRow[] {
    const rows: NatRow[] = [];
    let match = this.byLogical.longest(source);
    for (; match; match = this.byLogical.longest(source, match.length)) {
      rows.push(...match.values);
      if (this.datapath && match.values.some(({ isConditional }) => !isConditional)) break;
    }
    return rows;
  }

  /** The router that has this address on a port, or gives it to what it balances. */
  routerAt(address: string): Datapath | undefined {
    const has = ({ forcedSources, ports }: Datapath): boolean =>
      forcedSources.includes(address) ||
      this.database
        .some('Logical_Router_Port', ports)
        .rows.some(({ addresses }) => addresses.includes(address));
    return remembered(this.routersByAddress, address, () => this.routers.find(has));
  }

  private addBalancer(balancer: Balancer): void {
    for (const [vip, written] of balancer.vips) {
      const dialled = this.endpointOf(this.expanded(vip));
      if (dialled) this.vipAddresses.add(dialled.address);
      const port = /:(\d+)$/.exec(vip)?.[1];
      const anywhere = { address: ANY_ADDRESS, port: port === undefined ? port : Number(port) };
      addTo(this.written, keyOf(balancer.protocol, dialled ?? anywhere), [balancer, written]);
    }
  }

  private backendsOf(text: string): (Endpoint | undefined)[] {
    return backendsIn(this.expanded(text)).map((each) => this.endpointOf(each));
  }

  private endpointOf(text: string): Endpoint | undefined {
    return text.includes('^') ? undefined : endpointIn(text);
  }

  private expanded(text: string): string {
    if (!text.includes('^')) return text;
    return text.replace(/\^(\w+)(:?)/g, (written, name: string, colon: string) => {
      const value = this.variables.get(name);
      if (value === undefined) return written;
      const needsBrackets = colon !== '' && /^[\da-f]*:[\da-f:]*$/i.test(value);
      return (needsBrackets ? `[${value}]` : value) + colon;
    });
  }
}
