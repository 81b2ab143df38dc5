import { expect, test } from 'vitest';
import { analyzed } from '../../support/core.mjs';
import { fixture } from '../../support/files.mjs';

test('every bar counts what its filter selects', () => {
  const dump = fixture('formats/plain/list.txt');
  const { breakdowns, vips } = analyzed(dump);
  const bars = [
    ...breakdowns.flatMap((breakdown) => breakdown.bars),
    ...vips,
    ...vips.flatMap(({ backends }) => backends),
  ];
  expect(vips).not.toEqual([]);
  for (const { filter, count } of bars) {
    expect(analyzed(dump, { filter }).entries, filter).toHaveLength(count);
  }
});
