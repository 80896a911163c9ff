interface StartStep {
  /** The step that it is a part of, where that is printed too. */
  whole?: string;
  /** For "38 s fetching the model". */
  activity: string;
}

/** What a pod goes through until it serves, in the order in which the steps end. */
export const START_STEPS: ReadonlyMap<string, StartStep> = new Map([
  ['schedule', { activity: 'waiting for a node' }],
  ['pull_image', { activity: 'pulling the image' }],
  ['fetch_model', { activity: 'fetching the model' }],
  ['load_weights', { whole: 'load_model', activity: 'loading the weights' }],
  ['load_model', { activity: 'loading the model' }],
  ['compile', { whole: 'init_engine', activity: 'compiling' }],
  ['capture_graphs', { whole: 'init_engine', activity: 'capturing CUDA graphs' }],
  ['init_engine', { activity: 'starting the engine' }],
]);

const ORDER = [...START_STEPS.keys(), 'ready'];

/** How far a pod has come once this step is over; -1 for none, and for a step of the user's own. */
export function progressOf(step: string | null): number {
  return ORDER.indexOf(step ?? '');
}
