import { readLog, type Timeline } from 'stagewatch';

const timelines: Timeline[] = readLog('').timelines;
export const seconds: (number | null)[] = timelines.map(({ time_to_deploy_s }) => time_to_deploy_s);
// @ts-expect-error -- the types are real, and not `any`
export const wrong: string = timelines[0].runs[0].stages[0].retries;
