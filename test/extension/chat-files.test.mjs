// code-server has no virtual workspace, so a stand-in plays the editor's part here.
import { expect, test, vi } from 'vitest';
import { findFile } from '../../src/extension/chat/files';

vi.mock('vscode', () => {
  const FileType = { File: 1, Directory: 2 };
  const types = { '/org/repo/logs': FileType.Directory, '/org/repo/logs/ct 1.txt': FileType.File };
  const uri = (scheme, path) => ({
    scheme,
    path,
    fsPath: path,
    with: (to) => uri(scheme, to.path),
  });
  const stat = async ({ path }) =>
    types[path] ? { type: types[path] } : Promise.reject(new Error('none'));
  return {
    FileType,
    Uri: {
      file: (path) => uri('file', path),
      parse: (text) => uri('vfs', decodeURI(new URL(text).pathname)),
    },
    workspace: {
      textDocuments: [],
      workspaceFolders: [{ uri: uri('vfs', '/org/repo') }],
      fs: { stat },
    },
  };
});

test.each(['logs/ct 1.txt', '/org/repo/logs/ct 1.txt', 'vfs://host/org/repo/logs/ct%201.txt'])(
  'a chat tool finds %s in a virtual workspace',
  async (given) => {
    const { uri } = await findFile(given);
    expect(uri).toMatchObject({ scheme: 'vfs', path: '/org/repo/logs/ct 1.txt' });
  },
);

test('a folder there, and a file that is not there, are refused', async () => {
  await expect(findFile('logs')).rejects.toThrow('Name its files');
  await expect(findFile('ct.txt')).rejects.toThrow('is no file or folder');
});
