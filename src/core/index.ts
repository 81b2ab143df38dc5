// The core's only door. It exports what the hosts use, and no more.

// Sentences, problems and tables
export {
  captureHeader,
  captureMarkOf,
  MARK,
  NOT_INSTALLED,
  listsTable,
  TABLE_FORMAT,
  type CaptureMark,
} from './base/capture-format';
export { InputError, isLostFile, type Location, type Problem } from './base/problem';
export {
  filePart,
  hostPart,
  joined,
  namePart,
  say,
  sentenceOf,
  type Sentence,
} from './base/sentence';
export type { HeldContent, Source } from './base/source';
export { counted, digits, entries, listed } from './base/words';
export { connectionLine, type Entry } from './table/entry';
export { mapColumns, rowOnLine, type Table } from './table/table';

// Reading a text
export type { LineSpan } from './paste/mapped-text';
export { originOf } from './paste/origin';
export { looksLikeDump, placeRows, type PlacedRow } from './dump/placed-rows';

// Capturing and recording
export { BRIEF_CAPTURE_SCRIPT, CAPTURE_COMMAND, CAPTURE_SCRIPT } from './shell/capture-script';
export { BurstDetector, PINNED_MS, tellingEvents, type TableCounts } from './recording/bursts';
export {
  ENABLE_EVENTS,
  EVENTS_SCRIPT,
  hiddenEventsWarning,
  sortEventLines,
  type EventLines,
} from './recording/events';
export {
  isDraftName,
  isOfRuns,
  JOURNAL_NAME,
  recordedName,
  timeInName,
  UNFINISHED,
} from './recording/file-names';
export {
  isJournal,
  JOURNAL_HEADER,
  journalLine,
  PIN_WORDS,
  readJournal,
  SCRIPT_SOURCE,
  type GapCause,
  type Journal,
  type JournalEntry,
  type Pin,
  type PinCause,
  type RecordedNode,
  type Run,
} from './recording/journal';
export {
  GIVE_WAY_SECONDS,
  LOCK_FRESH_SECONDS,
  lockName,
  lockOwner,
  type LockOwner,
} from './recording/lock';
export {
  CONTEXT_EVERY,
  DEFAULT_INTERVAL_SECONDS,
  DEFAULT_MAX_SIZE_MB,
  MB,
  megabytes,
} from './recording/limits';
export { RECORD_SCRIPT } from './recording/record-script';
export { captureBefore, nextToGo, type RingFile } from './recording/ring';

// Loading
export { namespaceOf } from './investigation/bundles/bundle';
export { BundleSieve } from './investigation/bundles/sieve';
export { fileReader, type FileContent, type FileReader } from './investigation/inputs/file-reader';
export type {
  FileSystem,
  FolderFile,
  Listing,
  Obstacle,
  ReadJob,
  Refusal,
} from './investigation/inputs/file-system';
export { Loader } from './investigation/inputs/loader';
export { appearanceOf } from './investigation/inputs/recognize';
export { hasDump, type DumpSnapshot, type Investigation } from './investigation/investigation';
export { lastReading, notingEarlierDumps } from './investigation/last-dump';
export type { Input, Request, Role } from './investigation/request';
export { select, selectOrRefuse } from './investigation/select';
export { SELECTIONS, type Purpose, type Selection } from './investigation/selection';
export { optionsFrom, typedTime, type Settings } from './investigation/settings';

// Working it out
export type { Comparison } from './compare/comparison';
export { incidentOf } from './compare/incident';
export { VERDICTS, type Verdict } from './compare/verdicts/verdicts';
export type { Bar } from './diagnose/breakdown';
export { deletionOf } from './connections/deletion';
export { completeFilter, type Completion } from './query/completion';
export { FilterError } from './query/filter-error';
export type { FilterContext } from './query/subject';
export { restorationOf } from './restore/restoration';
export { analyze } from './diagnose/analysis';
export { headlineOf } from './diagnose/conclusion';
export { diagnose, type Diagnosis } from './diagnose/diagnosis';

// What panels and editors show
export { describeFlush, type FlushView } from './wording/flush-view';
export { describeFolder } from './wording/folders';
export { explainField } from './wording/glossary/explain-field';
export { printEntry } from './wording/notation';
export { anchorAt, findAnchor, type Anchor } from './views/anchors';
export type { ComparisonOverview, ZoneView } from './views/comparison-overview';
export type { Detail, EntryView, RulesView } from './views/detail';
export { entryDetail } from './views/entry-detail';
export {
  entryRow,
  selectEntries,
  translationOf,
  type EntryColumn,
  type EntryRow,
} from './views/entry-list';
export { flowDetail } from './views/flow-detail';
export { groupFlows, servicesOf } from './views/flow-groups';
export { FLAGGED, matchingFlows, selectFlows } from './views/flow-list';
export { FlowTree, type FlowRow } from './views/flow-tree';
export {
  flaggedLines,
  flowAtLine,
  flushesAtLine,
  flushesOnLine,
  flushLines,
  type FlaggedLine,
  type FlushLine,
} from './views/lines';
export { askedTrace, flowOnLine, type TraceRequest } from './views/panel/asked-trace';
export type { BareView, DiagnosisView, FindingOverview } from './views/panel/diagnosis-view';
export { historyView, type HistoryView } from './views/panel/history-view';
export type { FileView, InputsOverview } from './views/panel/inputs-overview';
export { filterContextOf, flaggedRows, type ListedSnapshot } from './views/panel/listed-snapshot';
export type { FindingListing } from './views/panel/listings';
export { overviewOf, type Overview, type Shown } from './views/panel/overview';
export {
  incidentAround,
  PanelModel,
  type ComparedPair,
  type Focus,
} from './views/panel/panel-model';
export {
  sharesView,
  type SharesView,
  type SnapshotOverview,
} from './views/panel/snapshot-overview';
export type { SnapshotView } from './views/panel/snapshot-view';
export type { MarkView, TimelineView } from './views/panel/timeline-view';
export type { Leg, StepLine, TraceView } from './views/panel/trace-view';
export type { StepView, Track } from './views/panel/tracks';
export type { Party, ShownNat } from './views/party';
export { isDumpText, mayHoldRules } from './editor/detection';
export {
  entryHints,
  entryNote,
  type EntryHint,
  type EntryHints,
  type EntryNote,
} from './editor/entry-notes';
export { InspectedText, type Inspection, type PlacedProblem } from './editor/inspection';
export {
  findingsIn,
  snapshotsIn,
  type PlacedFinding,
  type PlacedFindings,
} from './editor/placed-findings';
export { shortFileName } from './wording/short-names';
export { ruleLenses, type RuleLens } from './editor/rule-lenses';

// Reports
export type { KeyedHash } from './report/anonymize/addresses';
export { detailMarkdown } from './report/comparison-report';
export { describeProblem, FORMATS, type Format, type Report } from './report/document';
export { codeSpan, escapeMarkdown, printable } from './report/formats/escapes';
export { resultOf } from './report/formats/json';
export { render } from './report/formats/render';
export {
  reportAnalysis,
  reportComparison,
  reportDiagnosis,
  reportEntries,
  reportExplanation,
  reportFlushes,
  reportIncident,
  reportTraces,
} from './report/reports';
export { describeRestoration, reportRestoration } from './report/restore-report';
export type {
  AnalyzeResult,
  CompareResult,
  DiagnoseResult,
  ExplainResult,
  FindingResult,
  FlowResult,
  FlushesResult,
  NamedEntry,
  ParseResult,
  RestoreResult,
  Result,
  TraceResult,
} from './report/results';
export { FlowError } from './trace/flow-text';
export type { Suspect } from './trace/model';
export { toldApart } from './wording/short-names';
