/** Every bound on what a log can make us hold. Each is far above real use; docs/guarantees.md lists them. */
export const LIMITS = {
  lineBytes: 1024 * 1024,
  jsonDocumentChars: 32 * 1024 * 1024,
  /** Lines of a bar, banner, header or traceback that share one event. */
  groupChars: 64 * 1024,
  podsPerFile: 2000,
  runsPerStream: 5000,
  stagesPerRun: 200,
  /** Steps, bars, errors and commands, each. */
  itemsPerStage: 200,
  stressLinesPerStage: 20_000,
  /** Events that can still be moved to another submission. */
  correctableEventsPerStage: 2000,
  /** Request failures and notices, each. Older ones stay as events and facts. */
  incidentsPerTimeline: 1000,
  /** Of an error or a reason that is quoted in a timeline. */
  quotedChars: 2000,
} as const;

export function quoted<Text extends string | null>(text: Text): Text | string {
  return text !== null && text.length > LIMITS.quotedChars ? `${text.slice(0, LIMITS.quotedChars)}…` : text;
}
