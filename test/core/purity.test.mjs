import vm from 'node:vm';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { ROOT, sample } from '../support/files.mjs';

/** What browsers have beyond the language itself, and the core uses. */
const WEB_GLOBALS = { TextEncoder, TextDecoder };

// It runs in the bare context, so it can use nothing from this file.
async function compareInMemory(core, texts) {
  const fileSystem = {
    list: async () => undefined,
    sizeOf: ({ text }) => text.length,
    revisionOf: ({ text }) => text,
    readStart: async ({ text }) => text,
    readAll: async (jobs) =>
      jobs.map(({ source, as }) => {
        const reader = core.fileReader(source, as);
        reader.write(source.text);
        return reader.end();
      }),
  };
  const inputs = Object.entries(texts).map(([name, text]) => ({ source: { name, text } }));
  const request = { inputs, settings: {}, now: 0 };
  const loaded = await new core.Loader(fileSystem).load(request);
  const incident = core.incidentOf(core.select(loaded, core.SELECTIONS.compare));
  const report = core.reportComparison(incident, incident.worst, {
    filter: 'tcp',
    verdicts: core.FLAGGED,
  });
  return Object.fromEntries(
    core.FORMATS.map((format) => [format, [...core.render(report, format)].join('')]),
  );
}

test('the core loads, compares and writes every format with no Node globals', async () => {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['src/core/index.ts'],
    bundle: true,
    write: false,
    platform: 'browser',
    globalName: 'core',
  });
  const names = ['before.txt', 'after.txt', 'ovs-vswitchd.log'];
  const texts = Object.fromEntries(names.map((name) => [name, sample(name)]));
  const script = `${outputFiles[0].text}; (${compareInMemory})(core, texts)`;

  const reports = await vm.runInNewContext(script, { ...WEB_GLOBALS, texts });

  expect(JSON.parse(reports.json).flushes).toContainEqual(
    expect.objectContaining({ zone: 0, strength: 'proven' }),
  );
  for (const format of ['text', 'csv', 'markdown'])
    expect(reports[format], format).toContain('10.0.0.5');
});
