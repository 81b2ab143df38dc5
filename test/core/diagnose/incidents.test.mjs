import { describe, expect, test } from 'vitest';
import { trace } from '../../../src/api/library';
import { diagnosed } from '../../support/diagnose.mjs';
import { fixturePath } from '../../support/files.mjs';
import { incidentFiles, INCIDENTS, judged, THINNINGS } from '../../support/incidents.mjs';

/** What is true of failing connections, whatever their cause. */
const SYMPTOMS = ['no-reply', 'stalled', 'midstream-pickup', 'lost-in-path'];
/** By cause, what it brings about, and what is found in its place when its evidence is missing. */
const EFFECTS = { 'rules-behind': ['stale-backend'], 'snat-exhaustion': ['insert-failed'] };

/** Failing connections that have no entry in the last dumps. */
const WITHOUT_ENTRY = { 'kube-proxy-stalled': 1 };

const renamed = (files) =>
  Object.fromEntries(
    Object.entries(files).map(([file, text], index) => [
      file.replace(/[^/]+$/, `out${index}`),
      text,
    ]),
  );

describe.each(Object.entries(INCIDENTS))('%s', (name, { finding }) => {
  test(`gives ${finding.join(' or ') || 'no warning'}, whatever its files are called`, async () => {
    const { warnings } = await diagnosed(renamed(await incidentFiles(name)));
    const { isRight, victims, victimsNamed, innocentsNamed } = judged(name, warnings);
    expect(isRight, warnings.map(({ message }) => message).join('\n')).toBe(true);
    expect(victims - victimsNamed).toBe(WITHOUT_ENTRY[name] ?? 0);
    expect(innocentsNamed).toBe(0);
  });

  test.each(['no rules', 'no addresses or routes', 'dumps alone'])(
    'with %s, names no false cause',
    async (thinning) => {
      const { warnings } = await diagnosed(THINNINGS[thinning](await incidentFiles(name)));
      const effects = finding.flatMap((code) => [code, ...(EFFECTS[code] ?? []), ...SYMPTOMS]);
      expect(warnings.filter(({ code }) => !effects.includes(code))).toEqual([]);
      expect(judged(name, warnings).innocentsNamed).toBe(0);
    },
  );
});

test('a policy is not blamed, on a guess of interfaces, for connections whose entries passed it', async () => {
  const files = THINNINGS['no addresses or routes'](await incidentFiles('asymmetric'));
  expect((await diagnosed(files)).warnings).toMatchObject([{ code: 'asymmetric-route' }]);
});

test('a client that no node knows enters at one that has a route back to it', async () => {
  const { traces } = await trace(fixturePath('incidents/multi-hop-look-alike.tar.gz'), {
    flow: 'tcp 10.1.0.9 > 10.96.0.187:80',
  });
  expect(traces[0].steps[0]).toMatchObject({ node: 'node1', step: 'nat' });
});
