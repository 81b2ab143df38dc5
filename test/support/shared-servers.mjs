// A VS Code server for each worker, whose files take turns to open a window on it. Two windows
// cannot share one, as they would share its settings.
import { startServer } from '../../scripts/workbench.mjs';

export default async function ({ config, provide }) {
  const servers = await Promise.all(Array.from({ length: config.maxWorkers }, () => startServer()));
  provide(
    'servers',
    servers.map(({ url, profile }) => ({ url, profile })),
  );
  return () => servers.forEach((server) => server.stop());
}
