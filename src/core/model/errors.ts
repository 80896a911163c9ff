export type Fault = 'bad_input' | 'too_large' | 'conflict' | 'not_found' | 'unavailable' | 'damaged';

/** A failure that the user can act on. Its message is one line: the cause, then the fix. */
export class StagewatchError extends Error {
  constructor(
    readonly fault: Fault,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  get isRetryable(): boolean {
    return this.fault === 'unavailable';
  }
}

export function messageOf(error: unknown): string {
  const message = hasText(error, 'message')
    ? error.message || (codeOf(error) ?? 'no reason given')
    : String(error);
  return message.replace(/\s*\n\s*/g, ' ');
}

/** Node's and SQLite's `code`, such as ENOENT. */
export function codeOf(error: unknown): string | null {
  return hasText(error, 'code') ? error.code : null;
}

function hasText<Field extends string>(value: unknown, field: Field): value is Record<Field, string> {
  return (
    typeof value === 'object' &&
    value !== null &&
    typeof (value as Record<string, unknown>)[field] === 'string'
  );
}
