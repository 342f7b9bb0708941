import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const libp2p = {
  group: ['libp2p', '@libp2p/*', '@chainsafe/*', '@multiformats/*'],
  message: 'Only node/mesh knows libp2p.',
};
const io = { group: ['node:*', 'level', 'pino'], message: 'Pure code does no I/O: return an effect instead.' };
const timeIsAnArgument = 'Pure code takes the time as an argument.';

export default defineConfig(
  { ignores: ['dist', '.cache', '**/target'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error' } },
  {
    files: ['node/**/*.{ts,tsx}', 'bench/**/*.ts', 'scripts/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['node/**/*.ts'],
    ignores: ['node/mesh/**'],
    rules: { 'no-restricted-imports': ['error', { patterns: [libp2p] }] },
  },
  {
    files: ['node/model/**/*.ts', 'node/control/**/*.ts', 'node/consensus/core/**/*.ts'],
    rules: {
      'no-restricted-imports': ['error', { patterns: [libp2p, io] }],
      'no-restricted-globals': [
        'error',
        ...['Date', 'performance', 'process', 'setTimeout', 'setInterval'].map((name) => ({
          name,
          message: timeIsAnArgument,
        })),
      ],
      'no-restricted-properties': [
        'error',
        { object: 'Math', property: 'random', message: 'Pure code takes a seeded Random as an argument.' },
      ],
    },
  },
  {
    files: ['node/power/*.ts', 'node/rapl/*.ts'],
    ignores: ['node/power/{real-files,data-lock,lock-folders,guardian,guardian-link}.ts'],
    rules: {
      'no-restricted-globals': ['error', 'Date', 'performance', 'process', 'setTimeout', 'setInterval'],
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            libp2p,
            {
              regex:
                '^(node:(?!path$|crypto$)|level$|pino$)|/(runtime/.*|real-files|data-lock|guardian|guardian-link)\\.ts$',
              allowTypeImports: true,
              message: 'The gate reaches the outside only through its ports.',
            },
          ],
        },
      ],
    },
  },
);
