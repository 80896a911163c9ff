export interface ProbeQueue {
  run(stop: AbortSignal): Promise<void>;
}
