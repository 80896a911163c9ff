export const OWNERS = ['submitter', 'platform', 'unknown'] as const;

/** Who can mend a failure. */
export type Owner = (typeof OWNERS)[number];

/** A kind of failure. */
export type Cause = {
  cause: string;
  owner: Owner;
  /** One sentence on what usually mends it. */
  advice: string | null;
};

/** The error in a chain of exceptions that says most, with its whole message. */
export type RootError = {
  text: string;
  /** Set where a cause from the settings matched. Built-in causes are matched when a timeline is made. */
  custom?: Cause;
  /** It was printed right under a warning, so it may have been handled. */
  isUnderWarning?: true;
};

/** `gpu_out_of_memory` as "GPU out of memory". */
export function spokenCause(cause: string): string {
  return cause === 'unknown' ? 'unknown cause' : cause.replaceAll('_', ' ').replace(/\bgpu\b/, 'GPU');
}
