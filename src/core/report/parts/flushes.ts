import { fullTime } from '../../base/time';
import { counted } from '../../base/words';
import type { JudgedFlush } from '../../compare/verdicts/judged-flushes';
import type { Flush } from '../../logs/flush';
import { isWhole } from '../../table/scope';
import { describeFlush, flushSummary, place, type FlushView } from '../../wording/flush-view';
import { describeReason } from '../../wording/reasons';
import { item, subitem, type Block } from '../document';
import type { FlushResult } from '../results';

export function flushJson(flush: Flush | JudgedFlush): FlushResult {
  const { strength, scope, time, host, source, evidence } = flush;
  const { zone = null, ...narrowing } = scope;
  return {
    strength,
    zone,
    time: fullTime(time) ?? null,
    summary: flushSummary(flush),
    lines: evidence.map(({ file, line }) => ({ file, line })),
    scope: isWhole(scope) ? undefined : narrowing,
    host,
    source,
    yearAssumed: flush.yearAssumed,
    ...('status' in flush && {
      status: flush.status,
      flagged: flush.flagged,
      reasons: flush.reasons.map((reason) => describeReason(reason).message),
      age: flush.age,
    }),
  };
}

export function flushBlocks(flush: FlushView): Block[] {
  const { evidence, more, reasons } = flush;
  return [
    item(describeFlush(flush)),
    ...evidence.map((line) => subitem(place(line), line.text)),
    ...(more > 0 ? [subitem(`and ${counted(more, 'more line')}`)] : []),
    ...reasons.map((reason) => subitem(reason)),
  ];
}
