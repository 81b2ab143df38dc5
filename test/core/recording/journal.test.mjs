import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isJournal, JOURNAL_HEADER, journalLine, readJournal } from '../../../src/core';

const at = (clock) => Date.parse(`2026-12-25T${clock}Z`);
const journalOf = (...lines) => readJournal('recording.log', [JOURNAL_HEADER, ...lines].join('\n'));

/** As the first release with a recorder wrote it. Every later one must read it. */
const FORMAT_1 = `# conntrack-lens recording format=1
2026-12-25T10:00:00.000Z start host=node1 boot-id=6f2c pid=4242
2026-12-25T10:05:00.250Z pin cause=deletions from=2026-12-25T10:03:00.250Z to=2026-12-25T10:07:00.250Z
2026-12-25T10:05:00.250Z gap cause=events-lost to=2026-12-25T10:05:01.000Z
2026-12-25T10:06:00Z gap cause=no-events
2026-12-25T10:06:20Z resume cause=no-events
2026-12-25T10:10:00.000Z stop
`;

test.each([
  ['as written', FORMAT_1],
  ['with CRLF', FORMAT_1.replaceAll('\n', '\r\n')],
])('a journal of format 1 is read whole, %s', (_, text) => {
  expect(isJournal(text)).toBe(true);
  expect(readJournal('recording.log', text)).toEqual({
    file: 'recording.log',
    runs: [{ from: at('10:00:00'), to: at('10:10:00'), host: 'node1', bootId: '6f2c', pid: 4242 }],
    pins: [
      {
        cause: 'deletions',
        time: at('10:05:00.250'),
        from: at('10:03:00.250'),
        to: at('10:07:00.250'),
        line: 3,
      },
    ],
    gaps: [
      { cause: 'events-lost', from: at('10:05:00.250'), to: at('10:05:01'), line: 4 },
      { cause: 'no-events', from: at('10:06:00'), to: at('10:06:20'), line: 5 },
    ],
    problems: [],
  });
});

test('a gap stays open until it is resumed, or the recorder stops or starts again', () => {
  const gap = journalLine({ kind: 'gap', time: at('10:00:00'), cause: 'disk-full' });
  const endAfter = (entry) =>
    journalOf(gap, journalLine({ time: at('10:01:00'), ...entry })).gaps[0].to;
  expect(endAfter({ kind: 'resume', cause: 'no-events' })).toBeUndefined();
  expect(endAfter({ kind: 'resume', cause: 'disk-full' })).toBe(at('10:01:00'));
  expect(endAfter({ kind: 'stop' })).toBe(at('10:01:00'));
  expect(endAfter({ kind: 'start', node: {}, pid: 1 })).toBe(at('10:01:00'));
});

test('a line that a power cut shortened is a problem, and never a pin with other times', () => {
  const line = FORMAT_1.split('\n')[2];
  fc.assert(
    fc.property(fc.integer({ min: 1, max: line.length - 1 }), (length) => {
      expect(journalOf(line.slice(0, length))).toMatchObject({
        pins: [],
        problems: [{ line: 2, code: 'unread' }],
      });
    }),
  );
});
