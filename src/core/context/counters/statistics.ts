// `conntrack -S` and /proc/net/stat/nf_conntrack: a row for each CPU.
import { unreadLine, type ContextForm, type ContextLine, type SectionStart } from '../kind';
import { isElision, wordsIn } from '../text/lines';
import { NARROWEST } from '../text/wrapping';
import type { CounterList, Statistics } from './counters';

const CPU_ROW = /^cpu=(\d+)((?:\s+(?:(?:\w+|\(null\))=\d+|\.{3}))+)$/;
const NAMES =
  'found|invalid|ignore|insert|insert_failed|drop|early_drop|error|search_restart|clash_resolve|chaintoolong|unknown\\d|\\(null\\)';
/** A terminal may have wrapped a row anywhere, and a mail program between two counters. */
const REST_OF_ROW = /^[\w()=\s]*\d$|^[\w()=\s]*=[\w()=\s]*$/;
const WHOLE_PAIR = new RegExp(`^\\s*(?:${NAMES})=`);
/** A conntrack that is older than its kernel has no name for these, and prints `(null)`. */
const NEWEST_NAMES = ['clash_resolve', 'chaintoolong'];
const PROC_HEADER = /^entries\s+(?:searched|clashres)\s+found\s/;
const HEX_ROW = /^[\da-f]{8}(?:\s+[\da-f]{1,8})*$/;
/** What `conntrack -S` prints where it has no netlink: a line for each sum, under its /proc name. */
const SUM_ROW = /^([a-z_]+)\s+(\d+)$/;

const PROC_NAMES = new Map([
  ['clashres', 'clash_resolve'],
  ['chainlength', 'chaintoolong'],
  ['icmp_error', 'error'],
]);

function pairsIn(text: string): Record<string, number> {
  const unnamed = NEWEST_NAMES.filter((name) => !text.includes(name));
  const pairs = wordsIn(text)
    .filter((word) => !isElision(word))
    .map((pair) => pair.split('='))
    .map(
      ([name, value]) =>
        [name === '(null)' ? (unnamed.shift() ?? name) : name, Number(value)] as const,
    );
  return Object.fromEntries(pairs);
}

function rejoined(row: string, rest: string): string | undefined {
  if (!REST_OF_ROW.test(rest)) return undefined;
  if (/=\d+$/.test(row) && WHOLE_PAIR.test(rest)) return `${row} ${rest}`;
  // A number alone on a line is more likely another command's output, unless the row is cut.
  const isCut = !CPU_ROW.test(row) || (row.length >= NARROWEST && /^\d+ +\S+=/.test(rest));
  return isCut ? row + rest : undefined;
}

function listOf(cpus: Statistics['cpus'], { file }: SectionStart, line: number): CounterList {
  const location = { file, line };
  // `entries` is no counter of a CPU: each row repeats the size of the table.
  const size = cpus.find((cpu) => 'entries' in cpu)?.entries;
  const sysctls: CounterList['sysctls'] =
    size === undefined ? {} : { count: { value: size, location } };
  return { sysctls, statistics: { cpus, location }, tableFull: [] };
}

export const toolStatistics: ContextForm<CounterList> = {
  recognize: (text) => /^cpu=\d+\s.*\b(?:invalid|insert_failed)=\d/.test(text),
  read(start) {
    const rows = new Map<string, ContextLine>();
    let latest: ContextLine | undefined;
    return {
      take({ text, number }) {
        const cpu = /^cpu=\S*/.exec(text)?.[0];
        if (cpu === undefined) {
          const whole = latest && rejoined(latest.text, text);
          if (latest && whole) latest.text = whole;
          return text === '' || whole !== undefined;
        }
        // The same CPU again begins a second reading.
        if (rows.has(cpu)) return false;
        latest = { text, number };
        rows.set(cpu, latest);
        return true;
      },
      finish() {
        const lines = [...rows.values()];
        const cpus = lines.flatMap(({ text, number }) => {
          const pairs = CPU_ROW.exec(text)?.[2];
          if (!pairs) start.problems.add(number, unreadLine('the counters of a CPU', text));
          return pairs ? [pairsIn(pairs)] : [];
        });
        return cpus.length > 0 ? listOf(cpus, start, lines[0].number) : undefined;
      },
    };
  },
};

export const procStatistics: ContextForm<CounterList> = {
  recognize: (text) => PROC_HEADER.test(text),
  read(start) {
    const cpus: Statistics['cpus'] = [];
    let names: string[] = [];
    let firstLine = 0;
    return {
      take({ text, number }) {
        const words = wordsIn(text);
        if (firstLine === 0) {
          firstLine = number;
          names = words.map((name) => PROC_NAMES.get(name) ?? name);
          return true;
        }
        if (!HEX_ROW.test(text)) return text === '';
        const pairs = words.map((word, index) => [names[index], parseInt(word, 16)] as const);
        if (words.length === names.length) cpus.push(Object.fromEntries(pairs));
        else start.problems.add(number, unreadLine('the counters of a CPU', text));
        return true;
      },
      finish: () => (cpus.length > 0 ? listOf(cpus, start, firstLine) : undefined),
    };
  },
};

export const summedStatistics: ContextForm<CounterList> = {
  recognize: (text) => /^entries\s+\d+$/.test(text),
  read(start) {
    const sums = new Map<string, number>();
    let firstLine = 0;
    return {
      take({ text, number }) {
        firstLine ||= number;
        const [, printed, value] = SUM_ROW.exec(text) ?? [];
        const name = PROC_NAMES.get(printed) ?? printed;
        if (!name || sums.has(name)) return false;
        sums.set(name, Number(value));
        return true;
      },
      finish: () =>
        sums.has('insert_failed')
          ? listOf([Object.fromEntries(sums)], start, firstLine)
          : undefined,
    };
  },
};
