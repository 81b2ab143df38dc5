import type { Location } from '../../base/problem';
import type { Stamp } from '../../base/time';

export interface CounterValue {
  value: number;
  location: Location;
}

/** One run of `conntrack -S`, or one reading of /proc/net/stat/nf_conntrack. */
export interface Statistics {
  /** A row for each CPU, by the names of `conntrack -S`. */
  cpus: Record<string, number>[];
  location: Location;
}

/** The kernel's "table full, dropping packet". */
export interface TableFullLine {
  time?: Stamp;
  host?: string;
  location: Location;
}

/** One run of `nstat`, or one reading of its files in /proc/net. */
export interface StackCounters {
  /** By the names of `nstat`. */
  values: Record<string, CounterValue>;
  /** A counter that it lacks is at 0. */
  omitsZeros: boolean;
}

/** A sysctl that steers packets. */
export interface Setting extends CounterValue {
  /** Without `net.` and the interface: `ipv4.rp_filter`, `bridge.bridge-nf-call-iptables`. */
  name: string;
  /** An interface, `all` or `default`, for those under `conf`. */
  scope?: string;
}

export interface CounterList {
  /** By the name after `nf_conntrack_`. `conntrack -C` gives `count`. */
  sysctls: Record<string, CounterValue>;
  statistics?: Statistics;
  tableFull: TableFullLine[];
  settings?: Setting[];
  stack?: StackCounters;
}

/** What the kernel counted, and how it was set. Undefined always means "not collected". */
export class Counters {
  /** Each reading, in the order of the inputs. A paste may hold two, to show a rise. */
  readonly readings: readonly Statistics[];
  readonly tableFull: readonly TableFullLine[];
  private readonly sysctls: ReadonlyMap<string, CounterValue>;
  private readonly settings = new Map<string, Setting>();
  private readonly stacks: readonly StackCounters[];

  constructor(lists: readonly CounterList[]) {
    this.stacks = lists.flatMap((list) => list.stack ?? []);
    for (const setting of lists.flatMap((list) => list.settings ?? []))
      this.settings.set(`${setting.name} ${setting.scope}`, setting);
    this.readings = lists.flatMap((list) => list.statistics ?? []);
    this.tableFull = lists.flatMap((list) => list.tableFull);
    this.sysctls = new Map(lists.flatMap((list) => Object.entries(list.sysctls)));
  }

  /** The number of entries that the kernel counted. */
  get size(): CounterValue | undefined {
    return this.sysctl('count');
  }

  /** `nf_conntrack_max`. A limit of 0 means none. */
  get limit(): CounterValue | undefined {
    return this.sysctl('max');
  }

  /** By its name after `nf_conntrack_`: `tcp_loose`, `events`, `tcp_timeout_established`. */
  sysctl(name: string): CounterValue | undefined {
    return this.sysctls.get(name);
  }

  /** `setting('ipv4.rp_filter', 'eth0')`, `setting('ipv4.tcp_syncookies')`. */
  setting(name: string, scope?: string): Setting | undefined {
    return this.settings.get(`${name} ${scope}`);
  }

  /** Each reading of a counter of `nstat`, in the order of the inputs. One at 0 may have no line. */
  stackReadings(name: string): { value: number; location?: Location }[] {
    return this.stacks.flatMap(({ values, omitsZeros }) => {
      if (Object.hasOwn(values, name)) return values[name];
      return omitsZeros ? { value: 0 } : [];
    });
  }

  /** In seconds: `timeout('tcp', 'established')`, `timeout('udp')`, `timeout('udp', 'stream')`. */
  timeout(protocol: string, state?: string): CounterValue | undefined {
    const suffix = state ? `_${state.toLowerCase()}` : '';
    return this.sysctl(`${protocol}_timeout${suffix}`);
  }

  /** A counter of the last reading, summed over the CPUs: `insert_failed`, `early_drop`. */
  sum(name: string): CounterValue | undefined {
    const reading = this.readings.at(-1);
    return reading && sumOf(reading, name);
  }
}

export function sumOf({ cpus, location }: Statistics, name: string): CounterValue | undefined {
  const rows = cpus.filter((cpu) => Object.hasOwn(cpu, name));
  if (rows.length === 0) return undefined;
  return { value: rows.reduce((total, cpu) => total + cpu[name], 0), location };
}
