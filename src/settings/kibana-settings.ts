export const kibanaSettings = {};

export const KIBANA_PATHS: (keyof typeof kibanaSettings)[] = [];
