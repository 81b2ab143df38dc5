// No check counts as having run on inputs in which it could not have found its fault.
import { expect, test } from 'vitest';
import { line, lines } from '../../../support/core.mjs';
import { diagnosed } from '../../../support/diagnose.mjs';
import { saved } from '../../../support/rules.mjs';

const ENTRY = { client: '10.1.0.7:4000', dialled: '203.0.113.9:443' };
const TABLE = lines(30, (n) => ({ ...ENTRY, client: `10.1.0.7:${4000 + n}` }));
const OF_OVS =
  'tcp,orig=(src=10.1.0.7,dst=10.1.0.8,sport=4000,dport=80),reply=(src=10.1.0.8,dst=10.1.0.7,sport=80,dport=4000),zone=5,protoinfo=(state=ESTABLISHED)\n';

async function checksOf(input) {
  const { checks, diagnosis } = await diagnosed(input);
  const stateOf = ({ ran, needs }) => (ran ? (needs ? 'in part' : 'ran') : 'not run');
  const states = Object.fromEntries(checks.map((check) => [check.code, stateOf(check)]));
  return { states, collect: diagnosis.coverage.collect.join('\n') };
}

test('one pasted entry earns only the checks that one entry can fail', async () => {
  const { states } = await checksOf(line(ENTRY));
  const ran = Object.keys(states).filter((code) => states[code] === 'ran');
  expect(ran.sort()).toEqual(['midstream-pickup', 'no-reply', 'stalled']);
  expect(states).toMatchObject({ 'idle-timeout': 'not run', 'table-hog': 'not run' });
});

test('software that the inputs do not show has no check and no command', async () => {
  const { states, collect } = await checksOf({ 'ct.txt': TABLE, rules: saved({ nat: [] }) });
  for (const code of ['acl-blocked', 'zone-limit', 'rules-behind', 'entry-lost'])
    expect(states).not.toHaveProperty(code);
  expect(collect).not.toMatch(/kubectl|ovs/);
});

test("kube-proxy's chains ask for the endpoints", async () => {
  const rules = '*nat\n:KUBE-SERVICES - [0:0]\nCOMMIT\n';
  const { states, collect } = await checksOf({ 'ct.txt': TABLE, rules });
  expect([states['rules-behind'], collect]).toEqual(['not run', expect.stringMatching(/kubectl/)]);
});

test('a dump of Open vSwitch with no limits and no flags ticks neither', async () => {
  const { states } = await checksOf(OF_OVS);
  expect(states).toMatchObject({ 'zone-limit': 'not run', 'midstream-pickup': 'not run' });
});

test('two dumps with no counters say nothing of INVALID packets', async () => {
  const files = { 'before.txt': TABLE, 'after.txt': TABLE, rules: saved({ nat: [] }) };
  expect((await checksOf(files)).states['invalid-resets']).toBe('not run');
});

test('too many nodes to pair are not called synchronised', async () => {
  const files = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`node-${n}/ct.txt`, TABLE]));
  expect((await checksOf(files)).states['sync-mismatch']).toBe('not run');
});
