import js from '@eslint/js'

export default [
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-shadow': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  // The type checker knows the browser's names.
  { files: ['plugin/web/**'], rules: { 'no-undef': 'off' } },
]
