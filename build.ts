/**
 * Builds `dist`. The libraries are bundled in, because finding and reading hundreds of files one by one would be over
 * half of the time to start.
 */
import { rmSync } from 'node:fs'
import { buildSync } from 'esbuild'

rmSync('dist', { recursive: true, force: true })

const FOR_NODE = { platform: 'node', target: 'node20', outbase: 'src', outdir: 'dist', logLevel: 'warning' } as const

buildSync({ ...FOR_NODE, entryPoints: ['src/cli/outrigger.cts'], format: 'cjs', outExtension: { '.js': '.cjs' } })

buildSync({
  ...FOR_NODE,
  entryPoints: {
    'cli/main': 'src/cli/main.ts',
    'cli/admin-client': 'src/cli/admin-client.ts',
    'cli/tether': 'src/cli/demo/tether.ts',
    'config/load-worker': 'src/config/load-worker.ts',
    'store/sqlite-worker': 'src/store/sqlite-worker.ts',
  },
  format: 'esm',
  bundle: true,
  splitting: true,
  // Every file lies one folder below `dist`, as `packageFile` expects.
  chunkNames: 'parts/[name]-[hash]',
  // It looks for optional modules of its own.
  external: ['pg'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url)",
  },
})

buildSync({
  entryPoints: ['dashboard.tsx', 'dashboard.css', 'index.html', 'icon.svg'].map(
    (name) => `src/admin/dashboard/${name}`,
  ),
  outdir: 'dist/dashboard',
  format: 'esm',
  target: 'es2022',
  bundle: true,
  minify: true,
  loader: { '.html': 'copy', '.svg': 'copy' },
  logLevel: 'warning',
})
