import { METHODS } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { answerText, ask, CHUNKED, chunk, dial, endToEnd, requestText } from './raw.ts'
import { sharedSidecar, sharedVendor } from './shared.ts'

const vendor = await sharedVendor()
const { port } = await sharedSidecar({ api: { url: `${vendor.url}/v2` } })

async function arrives(text) {
  expect((await ask(port, text)).status).toBe(200)
  return vendor.seen.at(-1)
}

test.each([
  ...['/a%2Fb', '//x', '/caf%E9', '/?b=2&a=1&a=3', '?x=a;b', '', '/', '/a/./b/../c', '/%', '/%zz%00', '/a?', '/a??b'],
  ...['/{a}|[b]^`"<>', '/a\\b', '/a;v=1', '/?next=/../../x', '/caf\xe9?q=\xc3\xa9', '/a#b'],
])('the target %j arrives as it was sent', async (path) => {
  expect((await arrives(requestText(`GET /api${path}`))).line).toBe(`GET /v2${path} HTTP/1.1`)
})

test('a target of 30 kB arrives', async () => {
  expect((await arrives(requestText(`GET /api/${'x'.repeat(30_000)}`))).line).toHaveLength(30_017)
})

test('every method arrives, with or without a body, also one that llhttp does not know', async () => {
  for (const method of [...METHODS.filter((one) => one !== 'CONNECT'), 'LIST', 'BAN', 'VERSION-CONTROL', 'patch']) {
    vendor.reply = answerText('200 OK', [], '')
    for (const body of [undefined, 'x']) {
      const seen = await arrives(requestText(`${method} /api/x`, [], body))
      expect([seen.line, seen.body]).toEqual([`${method} /v2/x HTTP/1.1`, body ?? ''])
    }
  }
})

test('an unknown method does not stick to its connection', async () => {
  const caller = dial(port)
  const methods = ['POST', 'LIST', 'POST', 'BAN', 'LIST', 'GET']
  for (const method of methods)
    expect((await caller.write(requestText(`${method} /api`, [], 'x')).message()).body).toBe('ok')
  expect(vendor.seen.map(({ line }) => line.split(' ')[0])).toEqual(methods)
})

test.each([
  ['JSON with odd spacing and a long number', 'application/json', '{ "n" :\t12345678901234567890 ,"a":1.0}\r\n'],
  ['broken JSON', 'application/json', '{"a'],
  ['a malformed content type', 'json', '{}'],
  ['an empty content type', '', 'x'],
  ['multipart', 'multipart/form-data; boundary=b', '--b\r\nA: b\r\n\r\n\x00\xff\r\n--b--\r\n'],
  ['gzip', 'application/json\r\nContent-Encoding: gzip', gzipSync('{}').toString('latin1')],
  ['a body past maxBuffer', 'application/octet-stream', '\x00\xff\r\n'.repeat(600_000)],
])('%s arrives byte for byte, with its length', async (_name, type, body) => {
  const seen = await arrives(requestText('POST /api', [`Content-Type: ${type}`], body))
  expect(seen.body === body).toBe(true)
  expect(seen.header('content-length')).toBe(String(body.length))
  expect(endToEnd(seen).join('\r\n')).toBe(`Content-Type: ${type}`)
})

test.each(['GET', 'DELETE', 'OPTIONS'])(
  'a %s states no length, or a length of zero, as its caller did',
  async (method) => {
    const framing = ({ lines }) => lines.filter((line) => /^(content-length|transfer-encoding)/i.test(line))
    expect(framing(await arrives(requestText(`${method} /api`, ['Content-Type: application/json'])))).toEqual([])
    expect(framing(await arrives(requestText(`${method} /api`, [], '')))).toEqual(['Content-Length: 0'])
  },
)

test('chunks that fit maxBuffer go on with a length, and larger ones as chunks', async () => {
  const small = await arrives(
    `${requestText('POST /api', [CHUNKED, 'Trailer: Sum'])}1;ext=1\r\na\r\n1\r\nb\r\n0\r\nSum: 1\r\n\r\n`,
  )
  expect([small.body, small.header('content-length'), endToEnd(small)]).toEqual(['ab', '2', []])
  const piece = 'abcdefg'.repeat(100)
  const large = await arrives(`${requestText('POST /api', [CHUNKED])}${chunk(piece).repeat(3000)}0\r\n\r\n`)
  expect([large.body === piece.repeat(3000), large.header('transfer-encoding')]).toEqual([true, 'chunked'])
})

test('headers keep their order, case, repeats and bytes, and none is added', async () => {
  const lines = [
    'SOAPAction: ""',
    'x-a: 1',
    'Cookie: a=1',
    'X-A: 2',
    'Cookie: b=2',
    'X_Under: caf\xe9 \xc3\xa9',
    'Empty: ',
  ]
  lines.push('Authorization: a', 'Authorization: b', '__proto__: x', 'Content-Type: a', 'Content-Type: b')
  lines.push(`Big: ${'x'.repeat(100_000)}`, ...Array.from({ length: 2500 }, (_, n) => `N${n}: ${n}`))
  const seen = await arrives(requestText('GET /api', lines))
  expect(endToEnd(seen)).toEqual(lines)
  expect(seen.header('host')).toBe(`127.0.0.1:${vendor.port}`)
})

test("hop-by-hop headers and Outrigger's own stop here", async () => {
  const hops = ['Connection: X-Hop, keep-alive', 'connection: x-too', 'X-Hop: 1', 'X-Too: 1', 'Keep-Alive: timeout=5']
  hops.push(
    'TE: trailers',
    'Proxy-Connection: keep-alive',
    'Proxy-Authorization: x',
    'Outrigger-Timeout: 9s',
    'Expect: x',
  )
  const seen = await arrives(requestText('GET /api', [...hops, 'X-Kept: 1']))
  expect([endToEnd(seen), seen.header('outrigger-timeout')]).toEqual([['X-Kept: 1'], undefined])
})

test("Java's offer of h2c is passed over, with or without a body, and the connection goes on", async () => {
  const offer = ['Connection: Upgrade, HTTP2-Settings', 'Upgrade: h2c', 'HTTP2-Settings: AAEAAEAA']
  const caller = dial(port)
  for (const body of [undefined, 'hello', 'x'.repeat(300_000), undefined]) {
    expect((await caller.write(requestText('POST /api', offer, body)).message()).body).toBe('ok')
    expect([endToEnd(vendor.seen.at(-1)), vendor.seen.at(-1).body.length]).toEqual([[], body?.length ?? 0])
  }
})

test.each([5, 2_000_000])('a caller that expects 100 gets it before it sends %i bytes', async (size) => {
  const caller = dial(port).write(requestText('PUT /api', ['Expect: 100-Continue', `Content-Length: ${size}`]))
  expect((await caller.message()).status).toBe(100)
  expect((await caller.write('x'.repeat(size)).message()).body).toBe('ok')
  expect([endToEnd(vendor.seen[0]), vendor.seen[0].body.length]).toEqual([[], size])
})

test('an HTTP/1.0 caller needs no Host, may keep its connection, and never gets chunks', async () => {
  const caller = dial(port).write('GET /api HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n')
  expect((await caller.message()).header('connection')).toBe('keep-alive')
  vendor.reply = answerText('200 OK', [CHUNKED, 'Trailer: Sum']) + chunk('a')
  await caller.write('GET /api HTTP/1.0\r\n\r\n').until((text) => text.endsWith('\r\n\r\na'))
  vendor.seen[1].peer.write(`${chunk('b')}0\r\nSum: 1\r\n\r\n`)
  expect((await caller.message()).body).toBe('ab')
})

test.each([
  ['bare line feeds', 'POST /api HTTP/1.1\nHost: a\nA: one two\nContent-Length: 3\n\nx\ny'],
  ['one bare line feed', 'POST /api HTTP/1.0\r\nA: one two\nContent-Length: 3\r\n\r\nx\ny'],
  ['a folded header', 'POST /api HTTP/1.1\r\nA: one\r\n\t two\r\nContent-Length: 3\r\n\r\nx\ny'],
  ['the same length twice', 'POST /api HTTP/1.1\r\nContent-Length: 3\r\nA: one two\r\ncontent-length: 3\r\n\r\nx\ny'],
  ['a line break after its body', 'POST /api HTTP/1.0\r\nA: one two\r\nContent-Length: 3\r\n\r\nx\ny\r\n'],
  ['junk after its body', 'POST /api HTTP/1.1\r\nA: one two\r\nContent-Length: 3\r\n\r\nx\ny"}\r\n'],
])('a request with %s is understood', async (_name, text) => {
  const seen = await arrives(text)
  expect([endToEnd(seen), seen.body, vendor.seen.length]).toEqual([['A: one two'], 'x\ny', 1])
})

test.each([
  ['two lengths', requestText('POST /api', ['Content-Length: 1'], 'xy')],
  ['a length and chunks', requestText('POST /api', [CHUNKED], '0\r\n\r\n')],
  ['a length and chunks behind bare line feeds', `POST /api HTTP/1.1\nContent-Length: 5\n${CHUNKED}\n\n0\r\n\r\n`],
  ['a space before a colon', `${requestText('POST /api', ['Transfer-Encoding : chunked'])}0\r\n\r\n`],
  ['another transfer coding', `${requestText('POST /api', ['Transfer-Encoding: gzip, chunked'])}0\r\n\r\n`],
  ['a broken chunk', `${requestText('POST /api', [CHUNKED])}1\r\na\r\nzz\r\n`],
  ['a control character in a header', requestText('GET /api', ['A: \x00'])],
  ['a space in its target', requestText('GET /api/a b')],
  ['a timeout without a unit', requestText('GET /api', ['Outrigger-Timeout: 5'])],
  ['a TLS hello for a head', '\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03'],
])('a request with %s gets a 400 and goes nowhere', async (_name, text) => {
  const answer = await ask(port, text)
  expect([answer.status, answer.header('outrigger-reason'), vendor.seen]).toEqual([400, 'bad_request', []])
})

test('a long head that is read a second time has each header once', async () => {
  const lines = Array.from({ length: 80 }, (_, n) => `N${n}: ${n}`)
  const seen = await arrives(requestText('GET /api/x', [...lines, 'A: 1\nB: 2']))
  expect([seen.line, endToEnd(seen)]).toEqual(['GET /v2/x HTTP/1.1', [...lines, 'A: 1', 'B: 2']])
})

test('pipelined requests act one after another, and are answered in order', async () => {
  let inFlight = 0
  vendor.reply = async (_peer, { line, body }) => {
    const alone = ++inFlight === 1
    await new Promise(setImmediate)
    inFlight--
    return answerText('200 OK', [], `${line} ${body} ${alone}`.padEnd(body === '3' ? 2_000_000 : 0))
  }
  const numbers = ['1', '2', '3', '4', '5']
  const caller = dial(port).write(numbers.map((n) => requestText(`POST /api/${n}`, [], n)).join(''))
  for (const n of numbers) expect((await caller.message()).body.trim()).toBe(`POST /v2/${n} HTTP/1.1 ${n} true`)
})

test('CONNECT gets a 405 that says why HTTPS_PROXY cannot work', async () => {
  const answer = await ask(port, requestText(`CONNECT 127.0.0.1:${vendor.port}`))
  expect([answer.status, vendor.peers.size]).toEqual([405, 0])
  expect(JSON.parse(answer.body).message).toContain('HTTPS_PROXY')
})

test.each([
  [requestText(`CONNECT 127.0.0.1:${vendor.port}`), 405],
  [requestText('GET /api', ['Connection: Upgrade', 'Upgrade: websocket']), 200],
  [requestText('GET /api', ['Connection: close']), 200],
  ['"}\r\n', 400],
])('a pipeline is served up to a request that ends its connection, and no further (%#)', async (text, status) => {
  const caller = dial(port).write(requestText('GET /api') + text + requestText('POST /api/never'))
  const answers = [await caller.message(), await caller.message(), await caller.message()]
  expect(answers.map((answer) => answer?.status)).toEqual([200, status, undefined])
  expect(vendor.seen.filter(({ line }) => line.includes('never'))).toEqual([])
})

test('a pipeline of any length is served whole, refusals among it', async () => {
  vendor.reply = (_peer, { body }) => answerText('200 OK', [], body)
  const numbers = Array.from({ length: 3000 }, (_, n) => String(n).padEnd(200))
  const caller = dial(port).write(numbers.map((n) => requestText(`POST /${n % 3 ? 'api' : 'none'}`, [], n)).join(''))
  for (const n of numbers) expect(await caller.message()).toMatchObject(n % 3 ? { body: n } : { status: 404 })
})

test('an old-style head is understood when it comes byte by byte', async () => {
  const caller = dial(port)
  for (const byte of 'LIST /api/\xe9 HTTP/1.1\nA: one\n two\nContent-Length: 1\n\nx') await sleep(1, caller.write(byte))
  expect((await caller.message()).body).toBe('ok')
  expect([vendor.seen[0].line, endToEnd(vendor.seen[0])]).toEqual(['LIST /v2/\xe9 HTTP/1.1', ['A: one two']])
})
