import { expect, test } from 'vitest';
import { found, many } from '../../../support/findings.mjs';

const VXLAN = { protocol: 'udp', dialled: '10.0.0.9:4789', unreplied: true };
const tunnels = (dump) => found('tunnel-tracked', dump);

test('a quarter of a whole table is a warning, and less is info', () => {
  expect(tunnels(many(30, VXLAN) + many(90))).toMatchObject([{ severity: 'warning', count: 30 }]);
  expect(tunnels(many(29, VXLAN) + many(90))).toMatchObject([{ severity: 'info' }]);
});

test('a few grepped lines support no claim about shares', () => {
  expect(tunnels(many(5, VXLAN))).toMatchObject([
    { severity: 'info', message: expect.not.stringContaining('%') },
  ]);
});

test('TCP to the same port is no tunnel', () => {
  expect(tunnels(many(120, { dialled: VXLAN.dialled }))).toEqual([]);
});
