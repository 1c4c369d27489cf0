/** The packed files, outside the checkout, beside only the packages that they declare. */
import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { answer, send, startVendor } from '../../support/http.ts'
import { startNode } from '../../support/processes.ts'
import { ROOT, readProjectFile } from '../../support/repository.ts'
import { scratchDir } from '../../support/sidecar.ts'

const manifest = JSON.parse(readProjectFile('package.json'))
let packed = []

// From a copy with no scripts: npm 10 runs `prepare` whatever it is told, and would rebuild dist under the other tests.
beforeAll(() => {
  const copy = mkdtempSync(join(tmpdir(), 'outrigger-pack-'))
  cpSync(ROOT, copy, { recursive: true, filter: (path) => !['node_modules', '.git'].includes(relative(ROOT, path)) })
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }))
  const listing = execFileSync('npm', ['pack', '--dry-run', '--json'], { cwd: copy, encoding: 'utf8' })
  packed = JSON.parse(listing)[0].files.map(({ path }) => path)
  rmSync(copy, { recursive: true })
})

async function serveInstalled({ withBinding }) {
  const home = join(scratchDir(), 'node_modules/outrigger')
  for (const file of packed) cpSync(join(ROOT, file), join(home, file))
  const modules = join(home, 'node_modules')
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(modules, name)), { recursive: true })
    if (withBinding || name !== 'better-sqlite3') symlinkSync(join(ROOT, 'node_modules', name), join(modules, name))
  }
  if (!withBinding) {
    const unbuilt = ['better-sqlite3/package.json', 'better-sqlite3/lib', 'bindings', 'file-uri-to-path']
    for (const path of unbuilt) cpSync(join(ROOT, 'node_modules', path), join(modules, path), { recursive: true })
  }

  const vendor = await startVendor((seen, response) =>
    answer(seen.method === 'GET' ? 200 : 503, 'hello')(seen, response),
  )
  const routes = [{ name: 'file', match: 'PUT /documents', queue: {} }]
  const dependencies = { payments: { url: vendor.url, preset: 'stripe' }, invoices: { url: vendor.url, routes } }
  const cwd = scratchDir()
  const config = { listen: '127.0.0.1:0', admin: { listen: '127.0.0.1:0' }, dataDir: 'data', dependencies }
  writeFileSync(join(cwd, 'outrigger.yaml'), stringify(config))
  const sidecar = startNode([join(home, manifest.bin.outrigger), 'serve'], { cwd })
  await sidecar.printed(/"msg":"ready"/)
  const { listen, admin } = JSON.parse(/^.*"msg":"ready".*$/m.exec(sidecar.output())[0])
  return { ...sidecar, listen, admin, write: () => send(listen, '/invoices/documents', { method: 'PUT', body: '{}' }) }
}

test('the package holds only what runs', () => {
  const runs = /^(package\.json|README\.md|config\/[\w/.]+\.(yaml|json)|dist\/[\w/-]+\.(c?js|css|html|svg))$/
  expect(packed.filter((path) => !runs.test(path))).toEqual([])
})

test('every package that it imports is one that an installer fetches', () => {
  const code = packed
    .filter((path) => path.endsWith('js') && !path.includes('/dashboard/'))
    .map(readProjectFile)
    .join('\n')
  const imports =
    /(?:^(?:import|\}).* from |\bimport\(|(?:\brequire\d+|import\.meta\.url\))\()"((?:@[\w-]+\/)?[\w-]+)["/]/gm
  const imported = [...code.matchAll(imports)].map(([, name]) => name).filter((name) => !isBuiltin(name))
  expect(new Set(imported)).toEqual(new Set(['better-sqlite3', 'pg', 'undici']))
  expect(imported.filter((name) => !(name in manifest.dependencies))).toEqual([])
})

test('installed, it proxies a call, loads a preset, queues a write and serves the dashboard', async () => {
  const { listen, admin, write } = await serveInstalled({ withBinding: true })
  expect(await send(listen, '/payments/v1/balance')).toMatchObject({ source: 'live', text: 'hello' })
  expect(await write()).toMatchObject({ status: 202, source: 'queued' })
  for (const path of ['/', '/dashboard.js', '/dashboard.css']) expect((await send(admin, path)).status).toBe(200)
})

test("without SQLite's binding it still proxies, and names the cure", async () => {
  const { listen, write, printed } = await serveInstalled({ withBinding: false })
  const refused = await write()
  expect(refused.reason).toBe('store_unavailable')
  expect(refused.json().message).toContain('npm rebuild better-sqlite3')
  await printed(/npm rebuild better-sqlite3/)
  expect(await send(listen, '/payments/v1/balance')).toMatchObject({ source: 'live', text: 'hello' })
})
