import { isoTime } from '../base/time';
import { digits } from '../base/words';
import { flushed } from '../wording/flush';
import type { Investigation } from '../investigation/investigation';
import type { Flush } from '../logs/flush';
import { assumptions } from '../logs/gather';
import { chooseHost } from '../logs/hosts';
import { ZoneNames } from '../logs/zone-names';
import { flushView, place } from '../wording/flush-view';
import { heading, item, paragraph, type Block, type Cell, type Report } from './document';
import type { FlushesResult } from './results';
import { flushBlocks, flushJson } from './parts/flushes';
import { inputBlocks, inputsJson } from './parts/inputs';

/** For a ticket. */
const MOST_FLUSHES = 50;
const NO_FLUSH =
  'No line speaks of a flush. That rules none out: OVN logs no flush at its default level.';

function* flushesJson(flushes: readonly Flush[]): Generator<FlushesResult['flushes'][number]> {
  for (const flush of flushes) yield flushJson(flush);
}

function* flushTable(flushes: readonly Flush[]): Generator<Cell[]> {
  yield ['time', 'strength', 'zone', 'scope', 'host', 'source', 'line'];
  for (const flush of flushes) {
    const { time, strength, scope, host, source, evidence } = flush;
    yield [
      time && isoTime(time),
      strength,
      scope.zone,
      flushed(flush).message,
      host,
      source,
      place(evidence[0]),
    ];
  }
}

function* listBlocks(
  flushes: readonly Flush[],
  names: ZoneNames,
  capped: boolean,
): Generator<Block> {
  if (flushes.length === 0) return;
  yield heading(`Flushes (${digits(flushes.length)})`);
  const first = capped ? Math.max(0, flushes.length - MOST_FLUSHES) : 0;
  if (first > 0) yield item(`${digits(first)} earlier ones are left out.`);
  for (let index = first; index < flushes.length; index++) {
    yield* flushBlocks(flushView(flushes[index], index, names));
  }
}

/** What logs say with no dump to set them against. A chosen node leaves out the other hosts. */
export function flushesReport(investigation: Investigation): Report<FlushesResult> {
  const { logs, options, problems } = investigation;
  const choice = options.node === undefined ? undefined : chooseHost(logs, options.node, undefined);
  const flushes = investigation.flushes.filter((flush) => choice?.isRightHost(flush) ?? true);
  return {
    title: 'Conntrack flushes',
    problems: [...problems, ...(choice?.problems ?? []), ...assumptions(logs, options)],
    json: () => ({ ...inputsJson([], logs), flushes: flushesJson(flushes) }),
    table: () => flushTable(flushes),
    *blocks(capped) {
      if (flushes.length === 0) yield paragraph(NO_FLUSH);
      yield* inputBlocks([], logs);
      yield* listBlocks(flushes, new ZoneNames(logs), capped);
    },
  };
}
