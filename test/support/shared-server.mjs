// One VS Code server for the end-to-end files, which take turns to open a window on it.
import { startServer } from '../../scripts/workbench.mjs';

export default async function ({ provide }) {
  const { stop, ...server } = await startServer();
  provide('server', server);
  return stop;
}
