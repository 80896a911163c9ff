/** Every bound on what a log can make us hold. Each is far above real use; docs/guarantees.md lists them. */
export const LIMITS = {
  lineBytes: 1024 * 1024,
  jsonDocumentChars: 16 * 1024 * 1024,
  /** One row, record or tag of an export. */
  exportRecordBytes: 16 * 1024 * 1024,
  /** The lines of its message, and its objects and lists. Each takes far more memory than its bytes. */
  exportRecordLines: 200_000,
  exportRecordObjects: 1_000_000,
  /** How deep its objects and lists are nested. */
  exportDepth: 64,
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
  entriesPerTimeline: 1000,
  /** Of an error or a reason that is quoted in a timeline. */
  quotedChars: 2000,
  /** Of the error that a failure is put down to. */
  rootErrorChars: 8000,
  /** Starts of containers. The first and the latest are kept. */
  startsPerTimeline: 60,
  /** Logs with runs, and pods with a node, each. The first and the latest are kept. */
  podsPerTimeline: 200,
  errorsPerStart: 10,
  /** Lines that a stage or a check keeps for an alert to show. */
  quotes: 5,
  quoteChars: 400,
  /** Of one push, as sent and after decompression. */
  requestBytes: 16 * 1024 * 1024,
  decompressedBytes: 64 * 1024 * 1024,
  /** Of all the pushes that are being stored or wait their turn. */
  pushBytesInHand: 128 * 1024 * 1024,
  pushedStreams: 10_000,
} as const;

export function quoted<Text extends string | null>(text: Text): Text | string {
  return text !== null && text.length > LIMITS.quotedChars ? `${text.slice(0, LIMITS.quotedChars)}…` : text;
}
