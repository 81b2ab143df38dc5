import { expect, test } from 'vitest';
import { diagnosed } from '../../../support/diagnose.mjs';
import { BY_PROGRAM, eventsAt, PICKUP, toVip, turnedRound } from '../../../support/flows.mjs';

const opened = eventsAt(0, 'UPDATE', toVip(2));
const removed = (tail) => eventsAt(1, 'DESTROY', toVip(2, { state: '' }), tail);
const pickedUp = (fields) => eventsAt(2, 'NEW', toVip(2, { ...PICKUP, ...fields }));
const answered = (fields) => eventsAt(2, 'UPDATE', toVip(2, { timeout: 300, ...fields }));
const OTHER = { server: '10.0.0.6:6443' };

test.each([
  ['is picked up from the server', removed() + eventsAt(2, 'NEW', turnedRound(2)), ['warning']],
  ['gets another backend', removed() + pickedUp(OTHER) + answered(OTHER), ['warning']],
  ['goes on as it was', removed() + pickedUp() + answered(), ['info']],
  ['stays silent after a program deleted it', removed(BY_PROGRAM), ['info']],
  ['stays silent after it ran out', removed(), []],
  ['was picked up before, and not since', pickedUp() + answered() + removed(), []],
])('a connection that loses its entry, and %s', async (_, events, severities) => {
  const { findings } = await diagnosed(opened + events);
  expect(findings).toMatchObject(
    severities.map((severity) => ({ code: 'entry-lost', severity, connectionCount: 2 })),
  );
});
