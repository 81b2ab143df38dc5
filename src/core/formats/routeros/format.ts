import type { DumpFormat } from '../format';
import { lazyParser } from '../rows/row-parser';
import { NETFILTER, type Tracker } from '../trackers';
import { inKernelTerms } from './fields';
import { FLAG_LETTER, RouterOsParser } from './grammar';

const ONE_DAY = 86_400;

/** Linux's tracker, with other timeouts and no conntrack command. */
const TRACKER: Tracker = {
  ...NETFILTER,
  name: 'routeros',
  defaults: {
    ...NETFILTER.defaults,
    synSent: 5,
    synReceived: 5,
    established: ONE_DAY,
    timeWait: 10,
    udpStream: 180,
    icmp: 10,
  },
  establishedLimits: [],
};

const START = 'protocol=[\\w-]+\\s+src-address=';
const FLAGS = `(?:${FLAG_LETTER}{1,9} +){1,5}`;
const WITH_FLAGS = `(?<![\\w=-])(?:\\d+ +)?${FLAGS}${START}`;
/** A firewall rule has the same first fields, but no reply. */
const WITHOUT_FLAGS = `(?<![\\w-])${START}(?=(?:\\S+\\s+){2,4}reply-)`;

const UNFINISHED_KEY = /\s[a-z-]+$/;
const KEY = /^[a-z][a-z\d-]*=/;
/** A command that searches the table names one of them at most. */
const ROW_MARKS = /(?<![\w-])(?:reply-(?:src|dst)-address|(?:orig|repl)-(?:packets|bytes))=/g;

const parseRow = lazyParser(() => new RouterOsParser());

/** RouterOS's `/ip firewall connection print detail` or `print terse`, and the same for IPv6. */
export const ROUTEROS: DumpFormat = {
  name: 'routeros',
  tracker: TRACKER,
  recognition: {
    sign: 'address=',
    head: `${WITH_FLAGS}|${WITHOUT_FLAGS}`,
    isFragment: (text) => (text.match(ROW_MARKS)?.length ?? 0) > 1,
  },
  parse: (text) => inKernelTerms(parseRow(text)),
  words: ['protocol=', 'src-address='],
  wrapping: {
    // Only a key starts a field. A space that is lost inside a counter does no harm.
    breaksInsideWord: (left, right) => !KEY.test(right) || UNFINISHED_KEY.test(left),
    hasQuotedValues: true,
  },
  withoutUnfinishedWord: (text) => text.replace(UNFINISHED_KEY, ''),
  kernelState: ([printed]) =>
    printed === 'syn-received' ? 'SYN_RECV' : printed.toUpperCase().replaceAll('-', '_'),
};
