import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.js',
    // Many tests wait for other processes, so even two cores can run three files at once.
    maxWorkers: 3,
    projects: [
      // Needs only Node.
      {
        test: {
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: ['test/real/**', 'test/kernel/**'],
          isolate: false,
          setupFiles: 'test/support/between-files.js',
          // Only a test that fails waits this long, so it can allow for a busy machine.
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      // Slow, or needs engines or root; `.ci/suites` installs them.
      {
        test: {
          name: 'real',
          include: ['test/real/**/*.test.ts'],
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
      // In one emulated machine; `.ci/suites/kernel` installs what that needs.
      {
        test: {
          name: 'kernel',
          include: ['test/kernel/*.test.ts'],
          globalSetup: 'test/kernel/support/boot.ts',
          setupFiles: 'test/kernel/support/each-file.ts',
          fileParallelism: false,
          testTimeout: 600_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
