import type { Alert } from '../../core/model/alerts.js';

export interface Notifier {
  readonly name: string;
  /** It groups alerts itself, and forgets one unless it is told again while that fires. */
  readonly tracksAlerts: boolean;
  /** Throws a `DeliveryError`. */
  send(alert: Alert, stop: AbortSignal): Promise<void>;
}

export class DeliveryError extends Error {
  constructor(
    message: string,
    /** The receiver answered that it will not take this alert, so it need not hold up the others. */
    readonly isRefusal: boolean,
    readonly retryAfterMs: number | null = null,
  ) {
    super(message);
  }
}
