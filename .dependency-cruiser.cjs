// Who may import whom. docs/architecture.md gives the reasons.
const CORE_LAYERS = [
  'base',
  'table',
  'paste',
  'formats',
  'scan',
  'dump',
  'shell',
  'recording',
  'logs',
  'context',
  'investigation',
  'explain',
  'connections',
  'trace',
  'compare',
  'wording',
  'findings',
  'query',
  'restore',
  'diagnose',
  'timeline',
  'views',
  'editor',
  'report',
];
const MAY_IMPORT = {
  core: [],
  protocol: ['core'],
  node: ['core'],
  api: ['core', 'node'],
  cli: ['core', 'api'],
  worker: ['core', 'node', 'api', 'protocol'],
  extension: ['core', 'node', 'api', 'protocol'],
  webview: ['core', 'protocol'],
};

const rule = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    rule('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) =>
      rule(
        `${folder}-imports`,
        { path: `^src/${folder}/` },
        { path: '^src/', pathNot: `^src/(${[folder, ...allowed].join('|')})/` },
      ),
    ),
    ...CORE_LAYERS.slice(0, -1).map((layer, index) =>
      rule(
        `${layer}-imports-downward`,
        { path: `^src/core/${layer}/` },
        { path: `^src/core/(${CORE_LAYERS.slice(index + 1).join('|')})/` },
      ),
    ),
    rule(
      'checks-stand-alone',
      { path: '^src/core/findings/checks/([^/.]+)' },
      { path: '^src/core/findings/checks/', pathNot: '^src/core/findings/checks/$1[/.]' },
    ),
    rule(
      'only-connections-read-the-clock',
      { pathNot: '^src/core/connections/' },
      { path: '^src/core/connections/clock\\.ts$' },
    ),
    rule(
      'core-has-one-door',
      { pathNot: '^src/core/' },
      { path: '^src/core/', pathNot: '^src/core/index\\.ts$' },
    ),
    rule(
      'core-types-only',
      { path: '^src/(protocol|webview)/' },
      { path: '^src/core/', dependencyTypesNot: ['type-only'] },
    ),
    rule('no-node', { path: '^src/(core|protocol|webview)/' }, { dependencyTypes: ['core'] }),
    rule('no-vscode', { pathNot: '^src/extension/' }, { path: '^vscode$|@types/vscode' }),
    rule(
      'grammars-only',
      { pathNot: '^src/core/(dump|formats|query|context/rules)/' },
      { path: 'chevrotain' },
    ),
    rule(
      'toolkit-in-controls',
      { pathNot: '^src/webview/controls/toolkit\\.tsx$' },
      { path: 'webview-ui-toolkit' },
    ),
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: 'node_modules' } },
};
