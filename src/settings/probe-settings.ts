export const probeSettings = {};

/** Those that a variable gives as YAML or JSON, and those that are paths. */
export const STRUCTURED_PROBE_SETTINGS: (keyof typeof probeSettings)[] = [];
export const PROBE_PATHS: (keyof typeof probeSettings)[] = [];
