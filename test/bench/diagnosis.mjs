// npm run accuracy: prints the figures for diagnose in docs/accuracy.md.
import { createRequire } from 'node:module';
import { scratch } from '../support/files.mjs';
import { incidentFiles, INCIDENTS, judged, THINNINGS } from '../support/incidents.mjs';
import { sum } from '../support/truth.mjs';

const { diagnose } = createRequire(import.meta.url)('../../dist/index.js');

const PROTOCOLS = { 6: 'tcp', 17: 'udp' };

const connectionText = ({ protocol, original: { src, sport, dst, dport } }) =>
  `${PROTOCOLS[protocol]} ${src}:${sport} ${dst}:${dport}`;

async function judge(name, files) {
  // A thinning may leave no file, and diagnose refuses an empty folder. That counts as no warning.
  if (Object.keys(files).length === 0) return { ...judged(name, []), warns: false };
  let remove;
  const folder = scratch(files, (removal) => (remove = removal));
  const { findings } = await diagnose([folder]);
  remove();
  const warnings = findings
    .filter(({ severity }) => severity === 'warning')
    .map(({ code, connections }) => ({ code, connections: connections.map(connectionText) }));
  return { ...judged(name, warnings), warns: warnings.length > 0 };
}

const count = (runs, test) => runs.filter(test).length;

for (const [given, thinned] of Object.entries({ everything: (files) => files, ...THINNINGS })) {
  const runs = [];
  for (const name of Object.keys(INCIDENTS))
    runs.push(await judge(name, thinned(await incidentFiles(name))));
  const faulty = runs.filter(({ isHealthy }) => !isHealthy);
  const healthy = runs.filter(({ isHealthy }) => isHealthy);
  const figures = [
    `the cause first in ${count(faulty, ({ isRight }) => isRight)} of ${faulty.length}`,
    `another warning first in ${count(faulty, ({ isRight, warns }) => warns && !isRight)}`,
    `${sum(faulty, 'victimsNamed')} of ${sum(faulty, 'victims')} failing connections named`,
    `${sum(runs, 'innocentsNamed')} working ones named`,
    `a warning in ${count(healthy, ({ warns }) => warns)} of ${healthy.length} healthy`,
  ];
  console.log(`diagnose, ${given}: ${figures.join('; ')}`);
}
