import { availableParallelism } from 'node:os';

const common = {
  testEnvironment: 'node',
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022', parser: { syntax: 'typescript' } } }] },
};

export default {
  testTimeout: 120_000,
  maxWorkers: Math.max(2, availableParallelism() - 1),
  projects: [
    {
      ...common,
      displayName: 'local',
      testMatch: ['<rootDir>/test/**/*.test.ts'],
      testPathIgnorePatterns: ['/test/servers/', '/test/samples/', '/test/browser/', '/test/chart/'],
    },
    {
      ...common,
      displayName: 'servers',
      setupFilesAfterEnv: ['<rootDir>/test/support/clear-search-server.ts'],
      testMatch: ['<rootDir>/test/servers/*.test.ts'],
    },
    {
      ...common,
      displayName: 'chart',
      setupFilesAfterEnv: ['<rootDir>/test/support/clear-search-server.ts'],
      testMatch: ['<rootDir>/test/chart/*.test.ts'],
    },
    { ...common, displayName: 'browser', testMatch: ['<rootDir>/test/browser/*.test.ts'] },
    { ...common, displayName: 'samples', testMatch: ['<rootDir>/test/samples/*.test.ts'] },
  ],
};
