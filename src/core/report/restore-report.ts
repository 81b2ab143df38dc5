import { counted, entries } from '../base/words';
import { LEFT_OUT } from '../restore/reasons';
import type { Restoration } from '../restore/restoration';
import { restoreScript } from '../restore/script';
import { entryAt, type Entry } from '../table/entry';
import { dumpJson } from './comparison-report';
import { heading, item, paragraph, type Cell, type Report } from './document';
import { entriesBlocks, entryCells, entryColumns } from './parts/entries';
import { inputBlocks, inputsJson } from './parts/inputs';
import type { RestoreResult } from './results';

const MAY_HAVE_ENDED =
  'The dumps show no flush, so they may simply have ended. Run it there as root only if you know of one.';

function placeWords({ place: { node, namespace }, before }: Restoration): string {
  const host = node ?? `the node of ${before.label}`;
  if (!namespace) return host;
  if (namespace.by === 'process') return `${host}, in the namespace of process ${namespace.pid}`;
  const kind = namespace.by === 'container' ? 'container' : 'namespace';
  return `${host}, in the ${kind} ${namespace.name}`;
}

/** How many connections the script covers, and on which node. */
export function describeRestoration(restoration: Restoration): string {
  const { putBack, leftOut, after, mayHaveEnded } = restoration;
  const place = placeWords(restoration);
  if (putBack.length > 0) {
    const covered = `The script covers ${counted(putBack.length, 'connection')} on ${place}.`;
    if (mayHaveEnded) return `${covered} ${MAY_HAVE_ENDED}`;
    return `${covered} Run it there as root${after ? ', soon' : ' after a flush'}.`;
  }
  const commonest = [...leftOut].sort(([, a], [, b]) => b.length - a.length).slice(0, 2);
  const reasons = commonest.map(([why, rows]) => ` ${entries(rows.length)}: ${LEFT_OUT[why]}.`);
  return `There is nothing to put back on ${place}.${reasons.join('') || ' No entry matches.'}`;
}

function* putBackJson({ before, putBack }: Restoration): Generator<Entry> {
  for (const row of putBack) yield entryAt(before.dump.table, row);
}

function* leftOutJson({ before, leftOut }: Restoration): Generator<RestoreResult['leftOut'][0]> {
  for (const [reason, rows] of leftOut) {
    const why = LEFT_OUT[reason];
    for (const row of rows) yield { entry: entryAt(before.dump.table, row), reason, why };
  }
}

function* outcomeTable(restoration: Restoration): Generator<Cell[]> {
  yield ['outcome', ...entryColumns()];
  for (const entry of putBackJson(restoration)) yield ['put-back', ...entryCells(entry)];
  for (const { entry, reason } of leftOutJson(restoration)) yield [reason, ...entryCells(entry)];
}

/** As text, it is the script. */
export function reportRestoration(restoration: Restoration): Report<RestoreResult> {
  const { investigation, before, after, place, putBack, leftOut, problems } = restoration;
  const { readings, logs, names } = investigation;
  const conclusion = describeRestoration(restoration);
  return {
    title: `Conntrack entries to put back: ${before.label}`,
    problems,
    text: () => restoreScript(restoration),
    json: () => ({
      conclusion,
      node: place.node,
      before: dumpJson(before.dump, before.time),
      after: after && dumpJson(after.dump, after.time),
      ...inputsJson(readings, logs),
      putBack: putBackJson(restoration),
      leftOut: leftOutJson(restoration),
      script: [...restoreScript(restoration)].join(''),
    }),
    table: () => outcomeTable(restoration),
    *blocks(capped) {
      yield paragraph(conclusion);
      if (leftOut.size > 0) yield heading('Left out');
      for (const [why, rows] of leftOut) yield item(`${entries(rows.length)}: ${LEFT_OUT[why]}`);
      const { file, table } = before.dump;
      const listing = { file, table, names, rows: Int32Array.from(putBack) };
      yield* entriesBlocks({ listings: [listing], note: 'These are put back.' }, capped);
      yield* inputBlocks(readings, logs);
    },
  };
}
