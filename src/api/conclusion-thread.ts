// The script of the thread that tells a recorder what a burst did.
import path from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { headlineOf, incidentOf, type Source } from '../core';
import type { BurstConclusion, BurstFiles } from '../node/record/conclusion';
import { compareJob } from './jobs';

const sourceOf = (file: string): Source => ({ name: path.basename(file), path: file });

async function concluded({ files, others, logs }: BurstFiles): Promise<BurstConclusion> {
  const dumps = [...files, ...others].sort().map(sourceOf);
  const { report, investigation } = await compareJob(dumps, { log: logs.map(sourceOf) });
  const { steps, worst } = incidentOf(investigation);
  const { counts, linked } = steps[worst];
  const headline = report.conclusion ? headlineOf(report.conclusion()) : '';
  return { headline, counts, tellsFlush: linked.byIndex.size > 0 };
}

void concluded(workerData as BurstFiles).then((found) => parentPort?.postMessage(found));
