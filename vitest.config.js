import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.js',
    // Many tests wait for other processes, so even two cores can run two files at once.
    maxWorkers: 2,
    projects: [
      // Needs only Node.
      { test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: ['test/real/**'], testTimeout: 30_000 } },
      // Needs engines or root; `.ci/suites` installs them.
      {
        test: {
          name: 'real',
          include: ['test/real/**/*.test.ts'],
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
