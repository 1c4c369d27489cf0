import { once } from 'node:events'
import { createServer } from 'node:http'
import { gzipSync } from 'node:zlib'
import { afterAll, expect, test } from 'vitest'
import { times } from '../../support/behind.ts'
import { answerText, ask, CHUNKED, chunk, dial, OK, requestText } from './raw.ts'
import { launch, sharedSidecar, sharedVendor } from './shared.ts'

const vendor = await sharedVendor()
const sick = createServer().listen(0, '127.0.0.1')
await once(sick, 'listening')
afterAll(() => void sick.close().closeAllConnections())
const env = { NODE_OPTIONS: '--max-old-space-size=128' }
const classify = [{ name: 'ours', sameAsRequest: { '/0': '/0' }, as: 'failed' }]
const sidecar = await sharedSidecar(
  {
    api: { url: vendor.url },
    ruled: {
      url: vendor.url,
      classify,
      retry: false,
      routes: [{ name: 'read', match: '/*', effect: 'read', cache: { ignoreFields: ['/a'] } }],
    },
    routed: { url: vendor.url, routes: [{ name: 'write', match: { json: { '/write': true } } }] },
    sick: {
      url: `http://127.0.0.1:${sick.address().port}`,
      bulkhead: { max: 4, maxWait: '50s' },
      timeout: { attempt: '50s', total: '55s' },
    },
  },
  { env },
)
const { port } = sidecar
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth)
const BOMB = gzipSync(Buffer.alloc(2 ** 20, ' '))
  .toString('latin1')
  .repeat(900)

test.each([300_000, 20_000_000])('%i bytes of headers get a refusal that names the limit', async (size) => {
  const answer = await ask(port, requestText('GET /api', [`A: ${'x'.repeat(size)}`]))
  expect([answer.status, answer.body, vendor.seen]).toEqual([413, expect.stringContaining('256KiB'), []])
})

test.each([
  ['nested more than 500 deep', [], nested(500_000)],
  ['decompresses to more than 8MiB', ['Content-Encoding: gzip'], BOMB],
])('a body that is past a limit (%s) is refused only where the route depends on it', async (words, lines, body) => {
  const refused = await ask(port, requestText('POST /routed', lines, body))
  expect([refused.status, refused.body, vendor.seen]).toEqual([413, expect.stringContaining(words), []])
  vendor.reply = answerText('200 OK', lines, body)
  const passed = await ask(port, requestText('POST /ruled', lines, body))
  expect([passed.status, passed.body === body, vendor.seen[0].body === body]).toEqual([200, true, true])
})

test('JSON at the depth limit is read, and brackets in a string do not count', async () => {
  for (const body of [nested(500), JSON.stringify([`"${'['.repeat(600)}`])]) {
    vendor.reply = answerText('200 OK', [], body)
    expect((await ask(port, requestText('POST /routed', [], body))).status).toBe(200)
    expect((await ask(port, requestText('POST /ruled', [], body))).header('outrigger-reason')).toBe('upstream_error')
  }
})

test('bodies that come a byte to a chunk take no more memory than their bytes', async () => {
  const dust = `${chunk('x').repeat(1_000_000)}0\r\n\r\n`
  vendor.reply = answerText('200 OK', [CHUNKED]) + dust
  const answer = await ask(port, requestText('POST /ruled', [CHUNKED]) + dust)
  expect([vendor.seen[0].body.length, answer.body.length]).toEqual([1_000_000, 1_000_000])
})

test('500 uploads of 1 MB that wait for a sick dependency starve no healthy one, and lose nothing', async () => {
  const before = sidecar.peakMiB()
  const body = 'x'.repeat(1_000_000)
  const upload = Buffer.from(requestText('PUT /sick', [], body))
  let heal = () => {}
  const healed = new Promise((resolve) => (heal = resolve))
  sick.on('request', async (request, response) => {
    await healed
    let bytes = 0
    for await (const piece of request) bytes += piece.length
    response.end(String(bytes))
  })
  const waiting = times(500, () => dial(port).write(upload).message())
  await expect.poll(() => sidecar.series(/^outrigger_bulkhead_waiting.*"sick"/)).toEqual([496])

  // Only a held body can be sent twice.
  vendor.reply = () => (vendor.seen.length === 1 ? answerText('503 Busy', [], '') : OK)
  expect((await ask(port, requestText('PUT /api', [], body))).header('outrigger-attempts')).toBe('2')
  expect(sidecar.peakMiB() - before).toBeLessThan(256)
  heal()
  expect(new Set((await waiting).map((answer) => answer.body))).toEqual(new Set(['1000000']))
})

test('callers that are slow with their headers or idle are let go, but not one that waits for an answer', async () => {
  const preload = `
    const { setInterval } = globalThis
    globalThis.setInterval = (run, ms, ...rest) => setInterval(run, ms === 30000 ? 50 : ms, ...rest)`
  const { port } = await launch(
    { dependencies: { api: { url: vendor.url, timeout: { attempt: '20s' } } } },
    { preload },
  )
  vendor.reply = () => {}
  const [waiting, idle, silent] = [
    dial(port).write(requestText('GET /api')),
    dial(port).write(requestText('GET /none')),
    dial(port),
  ]
  expect((await dial(port).write('GET /api HTTP/1.1\r\nA').message()).status).toBe(408)
  await Promise.all([idle.closed, silent.closed])
  vendor.seen[0].peer.write(OK)
  expect([(await waiting.message()).status, silent.text]).toEqual([200, ''])
})
