// The counters of the IP stack: `nstat`, and /proc/net/snmp, snmp6 and netstat, which it reads.
import { unreadLine, type ContextForm } from '../kind';
import { isElision, wordsIn } from '../text/lines';
import { isPiped } from '../text/prompts';
import type { CounterList, StackCounters } from './counters';

const GROUPS = 'Ip6|IpExt|Ip|Icmp6|IcmpMsg|Icmp|TcpExt|Tcp|UdpLite6|UdpLite|Udp6|Udp|MPTcpExt';
const GROUP = new RegExp(`^(?:${GROUPS})`);
/** `nstat` adds a rate. /proc/net/snmp6 does not. */
const NAMED_ROW = new RegExp(`^((?:${GROUPS}|Sctp)[A-Z]\\w*)\\s+(\\d+)(?:\\s+\\d+\\.\\d+)?$`);
/** A row of names, and below it a row of their values. */
const WIDE_ROW = new RegExp(`^(${GROUPS}):((?: [\\w-]+)+)$`);
const NSTAT_TITLE = '#kernel';

const listOf = (stack: StackCounters): CounterList | undefined =>
  Object.keys(stack.values).length > 0 ? { sysctls: {}, tableFull: [], stack } : undefined;

/** `TcpExt` of `TcpExtListenDrops`. */
const groupOf = (name: string): string => GROUP.exec(name)?.[0] ?? '';

export const namedCounters: ContextForm<CounterList> = {
  recognize: (text) => text === NSTAT_TITLE || NAMED_ROW.test(text),
  read({ file, command = '' }) {
    const values: StackCounters['values'] = {};
    let hasTitle = false;
    let isFiltered = isPiped(command) || /^nstat\b.* [^-\s]/.test(command);
    return {
      take({ text, number }) {
        // A second title, or the same counter again, begins a second reading.
        if (text === NSTAT_TITLE) return hasTitle ? false : (hasTitle = true);
        isFiltered ||= isElision(text);
        const [, name, value] = NAMED_ROW.exec(text) ?? [];
        if (!name) return text === '' || isElision(text);
        if (Object.hasOwn(values, name)) return false;
        values[name] = { value: Number(value), location: { file, line: number } };
        return true;
      },
      finish: () => listOf({ values, omitsZeros: hasTitle && !isFiltered }),
    };
  },
};

export const tabledCounters: ContextForm<CounterList> = {
  recognize: (text) => WIDE_ROW.test(text) && /^\w+: [A-Z]\w+ [A-Z]/.test(text),
  read({ file, problems }) {
    const values: StackCounters['values'] = {};
    let names: string[] = [];
    return {
      take({ text, number }) {
        const [, group, rest] = WIDE_ROW.exec(text) ?? [];
        if (!group) return text === '';
        const cells = wordsIn(rest);
        if (/^[A-Z]/.test(cells[0])) {
          names = cells.map((name) => group + name);
          return !Object.hasOwn(values, names[0]);
        }
        if (cells.length !== names.length || groupOf(names[0]) !== group) {
          problems.add(number, unreadLine('a row of counters', text));
          return true;
        }
        const location = { file, line: number };
        names.forEach((name, at) => (values[name] = { value: Number(cells[at]), location }));
        return true;
      },
      finish: () => listOf({ values, omitsZeros: false }),
    };
  },
};
