// The script of the thread that tells a recorder what a burst did.
import path from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { headlineOf, type Source } from '../core';
import type { ConclusionJob } from '../node/record/conclusion';
import { compareJob } from './jobs';

const { dumps, logs } = workerData as ConclusionJob;
const sourceOf = (file: string): Source => ({ name: path.basename(file), path: file });

void compareJob(dumps.map(sourceOf), { log: logs.map(sourceOf) }).then(({ report }) =>
  parentPort?.postMessage(report.conclusion && headlineOf(report.conclusion())),
);
