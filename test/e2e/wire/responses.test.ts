import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { inTurn } from '../../support/behind.ts'
import { answerText, ask, CHUNKED, chunk, dial, endToEnd, OK, requestText } from './raw.ts'
import { sharedSidecar, sharedVendor } from './shared.ts'

const vendor = await sharedVendor()
const classify = [{ name: 'down', json: { '/down': true }, as: 'failed' }]
const { port } = await sharedSidecar({
  api: { url: vendor.url },
  ruled: { url: vendor.url, classify, fallback: { status: 200, body: 'spare' } },
})
const GET = requestText('GET /api')
const closing = (text) => (peer) => void peer.write(text).socket.end()
const says = (text) => () => text

function answerTo(reply, request = GET) {
  vendor.reply = reply
  return ask(port, request)
}

const LINES = [
  ...['Set-Cookie: a=1; Expires=Wed, 21 Oct 2037 07:28:00 GMT', 'x-MiXeD: 1', 'set-cookie: b=2', 'X-Empty: '],
  ...[
    'Content-Disposition: attachment; filename="caf\xe9 \xc3\xa9"',
    'X-Bytes: \x80\xff',
    `Big: ${'x'.repeat(100_000)}`,
  ],
]

test.each([0, 5, 5000, 100_000, 2_000_000])('headers are kept as they are, before %i bytes of body', async (size) => {
  const body = '\xe9'.repeat(size)
  for (const text of [
    answerText('200 Tr\xe8s bien', [`Content-Length: ${size}`, ...LINES]) + body,
    `${answerText('200 Tr\xe8s bien', [CHUNKED, ...LINES])}${size ? chunk(body) : ''}0\r\n\r\n`,
  ]) {
    const answer = await answerTo(text)
    expect([answer.line, endToEnd(answer), answer.body === body]).toEqual(['HTTP/1.1 200 Tr\xe8s bien', LINES, true])
  }
})

test("hop-by-hop headers stop here, and a dependency cannot forge Outrigger's", async () => {
  const hops = [
    'Connection: Upgrade, X-Hop',
    'Upgrade: h2,h2c',
    'X-Hop: 1',
    'Keep-Alive: timeout=9',
    'Outrigger-Source: x',
  ]
  const answer = await answerTo(answerText('200 OK', [...hops, 'X-Kept: 1'], 'ok'))
  expect([endToEnd(answer), answer.header('outrigger-source')]).toEqual([['X-Kept: 1'], 'live'])
})

test('gzip passes untouched, while rules read a decompressed copy', async () => {
  const zipped = (text) => answerText('200 OK', ['Content-Encoding: gzip'], gzipSync(text).toString('latin1'))
  const answer = await answerTo(inTurn(says(zipped('{"down":true}')), says(zipped('{}'))), requestText('GET /ruled'))
  expect([answer.body, answer.header('outrigger-attempts')]).toEqual([gzipSync('{}').toString('latin1'), '2'])
})

test.each([
  ['HEAD', '200 OK', ['Content-Length: 12']],
  ['HEAD', '200 OK', ['Content-Length: 5000000000']],
  ['HEAD', '200 OK', [CHUNKED]],
  ['HEAD', '404 Not Found', []],
  ['GET', '304 Not Modified', ['Content-Length: 12']],
  ['GET', '304 Not Modified', ['Content-Length: 5000000']],
  ['GET', '304 Not Modified', ['Content-Length: 12', 'Connection: close']],
  ['GET', '304 Not Modified', [CHUNKED]],
  ['GET', '204 No Content', []],
  ['GET', '204 No Content', ['Content-Length: 0']],
])(
  '%s answered by %s %j keeps its length, has no body and leaves the connection usable',
  async (method, status, lines) => {
    vendor.reply = inTurn(says(answerText(status, lines)), says(OK))
    const caller = dial(port).write(requestText(`${method} /api`))
    const answer = await caller.message({ hasBody: false })
    expect(answer.line).toBe(`HTTP/1.1 ${status}`)
    expect(answer.lines.filter((line) => /length/i.test(line))).toEqual(lines.filter((line) => /length/i.test(line)))
    const next = await caller.write(requestText('POST /api')).message()
    expect([next.line, next.body]).toEqual(['HTTP/1.1 200 OK', 'ok'])
  },
)

const A = 'A: one two'
const OLD_WAYS = [
  ['an unasked 100', `HTTP/1.1 100 Continue\r\n\r\n${answerText('200 OK', [A], 'hello')}`],
  [
    'several interim answers',
    `HTTP/1.0 100 Go\n\nHTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n${answerText('200 OK', [A], 'hello')}`,
  ],
  ['HTTP/1.0 and no length', `HTTP/1.0 200 OK\r\n${A}\r\n\r\nhello`],
  ['HTTP/1.1 and no length', `HTTP/1.1 200 OK\r\n${A}\r\n\r\nhello`],
  ['no reason phrase', answerText('200', [A], 'hello')],
  ['an empty reason phrase', answerText('200 ', [A], 'hello')],
  ['a control character in its reason phrase', answerText('200 O\x01K', [A], 'hello')],
  ['bare line feeds', `HTTP/1.1 200 OK\n${A}\nContent-Length: 5\n\nhello`],
  ['bare line feeds after chunks', `HTTP/1.1 200 OK\n${A}\n${CHUNKED}\n\n5\r\nhello\n0\r\n\n`],
  ['a folded header', answerText('200 OK', ['A: one', '\t two'], 'hello')],
  ['a space before a colon', answerText('200 OK', ['A : one two'], 'hello')],
  ['the same length twice', answerText('200 OK', ['content-length: 5', A], 'hello')],
  ['a padded length', `${answerText('200 OK', [A, 'Content-Length: 0005  '])}hello`],
  ['a length beside chunks', `${answerText('200 OK', ['Content-Length: 99', A, CHUNKED])}5\r\nhello\r\n0\r\n\r\n`],
  ['chunked said twice', `${answerText('200 OK', [CHUNKED, A, CHUNKED])}5\r\nhello\r\n0\r\n\r\n`],
  ['the identity coding', answerText('200 OK', ['Transfer-Encoding: identity', A], 'hello')],
  ['padded chunk sizes', `${answerText('200 OK', [A, CHUNKED])}0002  \r\nhe\r\n3;x=y\r\nllo\r\n0\r\n\r\n`],
  ['line breaks around it', `\r\n${answerText('200 OK', [A], 'hello')}\r\n`],
  ['more body than it states', `${answerText('200 OK', [A], 'hello')} and more`],
]

test.each(OLD_WAYS)('an answer with %s is understood, at once or byte by byte', async (_name, text) => {
  const trickle = async (peer) => {
    for (const byte of text) await new Promise((resolve) => peer.write(byte) && setTimeout(resolve))
    peer.socket.end()
  }
  for (const reply of [closing(text), trickle]) {
    const answer = await answerTo(reply, requestText('POST /api', [], 'x'))
    expect([answer.status, endToEnd(answer), answer.body]).toEqual([200, [A], 'hello'])
    await vendor.seen.at(-1).peer.closed
  }
})

test.each([
  ['two lengths', answerText('200 OK', ['Content-Length: 4'], 'hello')],
  ['another transfer coding', `${answerText('200 OK', ['Transfer-Encoding: gzip, chunked'])}1\r\nx\r\n0\r\n\r\n`],
  ['a bare line feed after a chunk size', `${answerText('200 OK', [CHUNKED])}5\nhello\n0\n\n`],
  ['another protocol', 'SSH-2.0-OpenSSH_9.2\r\n'],
  ['a status below 100', answerText('099 Odd', [], '')],
  ['an unasked 101', answerText('101 Switching Protocols', ['Connection: upgrade', 'Upgrade: h2c'])],
  ['a control character in a header', answerText('200 OK', ['A: \x00'], '')],
  ['headers past the limit', answerText('200 OK', [`A: ${'x'.repeat(300_000)}`], '')],
  ['headers without end', `HTTP/1.1 200 OK\r\n${'A:\r\n'.repeat(100_000)}`],
])('an answer with %s is a prompt 502', async (_name, text) => {
  const answer = await answerTo(text, requestText('POST /ruled'))
  expect([answer.status, answer.header('outrigger-acted')]).toEqual([502, 'maybe'])
})

test.each(['299 Custom', '418 Teapot', '999 Denied', '302 Found'])('the status %s is passed on', async (status) => {
  const answer = await answerTo(answerText(status, ['Location: http://other.example/'], 'x'), requestText('POST /api'))
  expect([answer.line, answer.body, vendor.seen.length]).toEqual([`HTTP/1.1 ${status}`, 'x', 1])
})

test.each([5, 2_000_000])('trailers follow a body of %i bytes', async (size) => {
  const head = answerText('200 OK', [CHUNKED, 'Trailer: X-Sum'])
  const answer = await answerTo(`${head}${chunk('x'.repeat(size))}0\r\nX-Sum: \xe9\r\n\r\n`)
  expect([endToEnd(answer), answer.body.length, answer.trailers]).toEqual([['Trailer: X-Sum'], size, 'X-Sum: \xe9'])
})

const resetting = (text) => (peer) => void peer.socket.write(text, () => peer.socket.resetAndDestroy())

test.each([
  ['half its length', closing(`${answerText('200 OK', ['Content-Length: 10'])}{"a":`)],
  ['half its length, having said it would close', closing('HTTP/1.0 200 OK\r\nContent-Length: 10\r\n\r\n{"a":')],
  ['no last chunk', closing(answerText('200 OK', [CHUNKED, 'Connection: close']) + chunk('{"a":'))],
  ['no length and a reset', resetting('HTTP/1.0 200 OK\r\n\r\n{"a":')],
  ['half a head', closing('HTTP/1.1 200 OK\r\nA:')],
])('a held answer with %s is a failed attempt, so retries and fallbacks apply', async (_name, reply) => {
  const answer = await answerTo(reply, requestText('GET /ruled'))
  expect([answer.body, answer.header('outrigger-source'), vendor.seen.length]).toEqual(['spare', 'fallback', 3])
})

test.each([
  ['1.1', answerText('200 OK', [CHUNKED]) + chunk('half'), 'end'],
  ['1.1', `${answerText('200 OK', ['Content-Length: 9000000'])}half`, 'end'],
  ['1.1', 'HTTP/1.0 200 OK\r\n\r\nhalf', 'resetAndDestroy'],
  ['1.0', answerText('200 OK', [CHUNKED]) + chunk('half'), 'end'],
])(
  'once committed, a cut body looks cut to an HTTP/%s caller and is not retried (%#)',
  async (version, text, close) => {
    vendor.reply = text
    const caller = dial(port).write(`GET /api HTTP/${version}\r\n\r\n`)
    await caller.until((received) => received.includes('half'))
    vendor.seen[0].peer.socket[close]()
    expect([await caller.message(), vendor.seen.length]).toEqual([undefined, 1])
  },
)

test.each([[CHUNKED], ['Content-Length: 9000000000']])('an endless 503 (%s) is cut for the retry', async (framing) => {
  vendor.reply = inTurn(says(answerText('503 Busy', [framing]) + chunk('x'.repeat(3_000_000))), says(OK))
  expect((await ask(port, GET)).body).toBe('ok')
  await vendor.seen[0].peer.closed
})

test('Retry-After is obeyed as a date, ignored as junk, and passed on at once if it does not fit', async () => {
  const busy = (...lines) => inTurn(says(answerText('503 Busy', lines, '')), says(OK))
  const started = performance.now()
  const dated = await answerTo(
    busy('Date: Sun, 06 Nov 1994 08:49:37 GMT', 'Retry-After: Sun, 06 Nov 1994 08:49:38 GMT'),
  )
  expect([dated.body, performance.now() - started >= 990]).toEqual(['ok', true])
  for (const junk of ['soon', '-5', '1e9', '']) expect((await answerTo(busy(`Retry-After: ${junk}`))).body).toBe('ok')
  const long = await answerTo(busy('Retry-After: 3600'))
  expect([long.status, long.header('retry-after'), long.header('outrigger-attempts')]).toEqual([503, '3600', '1'])
})

test('when a kept connection closes as it is reused, a read gets a new one and a write is never sent again', async () => {
  vendor.reply = (peer) => {
    if (peer.isUsed) return void peer.socket.destroy()
    peer.isUsed = true
    return OK
  }
  await ask(port, GET)
  const read = await ask(port, GET)
  expect([read.body, read.header('outrigger-attempts')]).toEqual(['ok', '2'])
  const write = await ask(port, requestText('POST /api', [], 'pay'))
  expect([write.status, write.header('outrigger-acted'), vendor.seen.length]).toEqual([502, 'maybe', 4])
})

test('an answer that nobody asked for never reaches the next caller', async () => {
  const extra = answerText('200 OK', [], 'stray')
  expect((await answerTo(OK + extra)).body).toBe('ok')
  expect((await answerTo(OK)).body).toBe('ok')
  for (const stray of [extra, 'HTTP/1.1 200 OK\r\nSet-Cookie: stray\r\nA: ']) {
    const { peer } = vendor.seen.at(-1)
    await new Promise((resolve) => peer.socket.write(stray, resolve))
    const next = await answerTo(OK)
    expect([next.body, endToEnd(next)]).toEqual(['ok', []])
  }
})

test.each([
  ['no trailer follows', 'GET /api HTTP/1.1', '0\r\n\r\n'],
  ['the caller takes no chunks', 'GET /api HTTP/1.0', '0\r\nSum: 1\r\n\r\n'],
])('trailers are not announced if %s', async (_name, start, end) => {
  vendor.reply = answerText('200 OK', [CHUNKED, 'Trailer: Sum', A]) + chunk('a') + end
  const answer = await ask(port, `${start}\r\n\r\n`)
  expect([endToEnd(answer), answer.body]).toEqual([[A], 'a'])
})

test.each(['204 No Content', '304 Not Modified'])(
  'after %s with a length, the connection is not used again',
  async (status) => {
    vendor.reply = inTurn(says(answerText(status, ['Content-Length: 5'])), says(OK))
    await ask(port, requestText('GET /api'))
    expect((await ask(port, requestText('POST /api'))).body).toBe('ok')
    expect(vendor.seen[1].peer).not.toBe(vendor.seen[0].peer)
  },
)

test('chunks that the parser does not take for chunks are a failed attempt, not a body', async () => {
  vendor.reply = `${answerText('200 OK', [`${CHUNKED}\t`]) + chunk('a')}0\r\n\r\n`
  expect((await ask(port, requestText('POST /api'))).status).toBe(502)
})

test('a Connection header of any length names its headers', async () => {
  vendor.reply = answerText('200 OK', [`Connection: b${' '.repeat(200_000)}x,c`, A, 'B: 1', 'C: 2'], 'ok')
  expect(endToEnd(await ask(port, requestText('GET /api')))).toEqual([A])
})
