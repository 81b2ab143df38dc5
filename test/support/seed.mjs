import fc from 'fast-check';

// A fixed seed makes a failure repeat. SEED and RUNS search further.
fc.configureGlobal({
  seed: Number(process.env.SEED ?? 2224199),
  numRuns: Number(process.env.RUNS ?? (process.env.MODE === 'quick' ? 20 : 100)),
});
