import { detached } from '../../base/words';
import { openEnvelope } from '../../logs/envelope';
import { anyForm, type ContextForm, type ContextKind } from '../kind';
import { maskLocation, type Masks } from '../masks';
import type { CounterList, CounterValue, TableFullLine } from './counters';
import { procStatistics, summedStatistics, toolStatistics } from './statistics';
import { namedCounters, tabledCounters } from './snmp';
import { bareSetting, bareSysctls, namedSysctls } from './sysctls';

/** It ends the line. In the middle of a sentence, someone is only talking about it. */
const TABLE_FULL = /\b(?:nf|ip)_conntrack: table full(?: in netns \d+)?, dropping packet\.?["'`]?$/;

const tableFullLines: ContextForm<CounterList> = {
  recognize: (text) => TABLE_FULL.test(text),
  read({ file }) {
    const tableFull: TableFullLine[] = [];
    return {
      take({ text, number }) {
        if (!TABLE_FULL.test(text)) return false;
        const { time, host } = openEnvelope(text);
        tableFull.push({ time, host: host && detached(host), location: { file, line: number } });
        return true;
      },
      finish: () => ({ sysctls: {}, tableFull }),
    };
  },
};

function anonymize(list: CounterList, masks: Masks): CounterList {
  const { sysctls, statistics, tableFull, settings, stack } = list;
  const maskValues = (values: Record<string, CounterValue>): Record<string, CounterValue> =>
    Object.fromEntries(
      Object.entries(values).map(([name, { value, location }]) => [
        name,
        { value, location: maskLocation(location, masks) },
      ]),
    );
  const maskScope = (scope: string): string =>
    scope === 'all' || scope === 'default' ? scope : masks.name('interface', scope);
  return {
    sysctls: maskValues(sysctls),
    settings: settings?.map((setting) => ({
      ...setting,
      scope: setting.scope && maskScope(setting.scope),
      location: maskLocation(setting.location, masks),
    })),
    stack: stack && { ...stack, values: maskValues(stack.values) },
    statistics: statistics && { ...statistics, location: maskLocation(statistics.location, masks) },
    tableFull: tableFull.map(({ time, host, location }) => ({
      time,
      host: host && masks.host(host),
      location: maskLocation(location, masks),
    })),
  };
}

export const counters: ContextKind<CounterList> = {
  title: 'counters',
  ...anyForm([
    toolStatistics,
    procStatistics,
    summedStatistics,
    namedSysctls,
    bareSysctls,
    bareSetting,
    namedCounters,
    tabledCounters,
    tableFullLines,
  ]),
  anonymize,
};
