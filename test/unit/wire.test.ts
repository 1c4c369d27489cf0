import { once } from 'node:events'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { HeldBytes } from '../../src/wire/held-bytes.ts'
import { MessageReader } from '../../src/wire/message-reader.ts'
import { headerLines } from '../../src/wire/message-writer.ts'
import { pieceOf, recycle } from '../../src/wire/pieces.ts'

/** What a reader makes of `pieces`, each lent as a socket lends it: its whole messages, and whether it then gave up. */
function read(kind, pieces) {
  const reader = new MessageReader(kind)
  const result = { messages: [], isUnreadable: false }
  let [open, rest] = [null, null]
  const handler = {
    onHead: (head) => (open = { ...head, body: '' }),
    onBody: (piece) => (open.body += piece.toString('latin1')),
    onEnd(trailers, after) {
      result.messages.push({ ...open, trailers })
      rest = after && Buffer.from(after)
    },
    onUnreadable: () => (result.isUnreadable = true),
  }
  for (const piece of pieces) {
    for (let bytes = Buffer.from(piece, 'latin1'); bytes !== null; bytes = rest) {
      rest = null
      reader.read(bytes, bytes.length, handler)
      bytes.fill('#')
    }
  }
  reader.close()
  return result
}

function cutAt(text, places) {
  const ends = [0, ...places.map((place) => place % (text.length + 1)), text.length].sort((a, b) => a - b)
  return ends.slice(1).map((end, n) => text.slice(ends[n], end))
}

const often = (usual, ...odd) => fc.oneof({ weight: 12, arbitrary: fc.constantFrom(...usual) }, fc.constantFrom(...odd))
const lineEnd = often(['\r\n'], '\n', '\r\n\t', '\r', ' \r\n')
const line = often(
  [
    'A: b',
    'Empty:',
    'Empty: ',
    'a:\t c d \t',
    'Bytes: \xc3\xa0',
    `Long: ${'x'.repeat(20_000)}`,
    'Connection: keep-alive',
  ],
  ...[
    'A : b',
    ': b',
    'A',
    'A: \x00',
    'A: \x7f',
    'A b: c',
    'Content-Length: 3',
    'Content-Length: +3',
    'Content-Length:',
  ],
  ...[
    'Transfer-Encoding: chunked',
    'Transfer-Encoding: identity',
    'Transfer-Encoding:',
    'Transfer-Encoding: x, chunked',
  ],
)
const framed = often(
  [
    ['Content-Length: 0', ''],
    ['Content-Length: 3', 'a\nb'],
    ['content-length: 40000', 'y'.repeat(40_000)],
    ['Transfer-Encoding: chunked', '1\r\na\r\n3;x=y\r\nb\r\n\r\n0\r\n\r\n'],
    ['Transfer-Encoding: chunked', '2\r\nab\r\n0\r\nSum: 1 \r\nNone:\r\n\r\n'],
  ],
  ['Transfer-Encoding: chunked', '1\na\n0\n\n'],
  ['Transfer-Encoding: chunked', '1 \r\na\n0\r\nA: b\n\n'],
  ['Transfer-Encoding: chunked', '1\r\nab\r\n0\r\n\r\n'],
  ['Transfer-Encoding: chunked', '0\r\nA\r\n\r\n'],
)
const STARTS = {
  requests: often(
    ['GET /a?b HTTP/1.1', 'POST / HTTP/1.1'],
    'LIST /\xe9 HTTP/1.1',
    'GET /a b HTTP/1.1',
    '\r\nPUT / HTTP/1.1',
  ),
  answers: often(
    ['HTTP/1.1 200 OK', 'HTTP/1.1 500'],
    'HTTP/1.1 100 Go\r\n\r\nHTTP/1.0 200 \xe9',
    'HTTP/1.1 204 No',
    'SSH-2.0',
  ),
}

function streamOf(kind) {
  const message = fc
    .tuple(STARTS[kind], fc.array(fc.tuple(lineEnd, line), { maxLength: 4 }), lineEnd, framed)
    .map(([start, lines, end, [framing, body]]) => `${start}${lines.flat().join('')}${end}${framing}\r\n\r\n${body}`)
  return fc.array(message, { minLength: 1, maxLength: 3 }).map((messages) => messages.join(''))
}

test.each(['requests', 'answers'])('%s read the same wherever their bytes are cut', (kind) => {
  const places = fc.array(fc.oneof(fc.nat(120), fc.nat()), { maxLength: 12 })
  let whole = 0
  fc.assert(
    fc.property(streamOf(kind), places, (text, cuts) => {
      const atOnce = read(kind, [text])
      whole += atOnce.messages.length
      expect(read(kind, cutAt(text, cuts)).messages).toEqual(atOnce.messages)
      if (text.length < 1000) expect(read(kind, [...text]).messages).toEqual(atOnce.messages)
    }),
    { numRuns: 1000 },
  )
  expect(whole).toBeGreaterThan(500)
})

test.each(['requests', 'answers'])('whatever is read of damaged %s can be written again', (kind) => {
  fc.assert(
    fc.property(streamOf(kind), fc.nat(150), fc.nat(255), (text, at, byte) => {
      const { messages } = read(kind, [text.slice(0, at) + String.fromCharCode(byte) + text.slice(at + 1)])
      for (const { headers, trailers = [] } of messages) {
        expect([headers.length % 2, trailers.length % 2]).toEqual([0, 0])
        expect(() => headerLines([...headers, ...trailers])).not.toThrow()
      }
    }),
    { numRuns: 2000 },
  )
})

test("every request that Node's own server takes is read as it reads it", async () => {
  let seen = []
  const server = createServer({ maxHeaderSize: 2 ** 18, requireHostHeader: false }, (request) => {
    const { method, url, rawHeaders } = request
    const message = { method, line: url, headers: rawHeaders, body: '' }
    request.on('data', (piece) => (message.body += piece.toString('latin1'))).on('error', () => {})
    seen.push({ message, request })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  await fc.assert(
    fc.asyncProperty(streamOf('requests'), async (text) => {
      seen = []
      const socket = connect(server.address().port, '127.0.0.1').on('error', () => {})
      await new Promise((resolve) => socket.end(text, 'latin1').resume().on('close', resolve))
      const theirs = seen.filter(({ request }) => request.complete).map(({ message }) => message)
      const ours = read('requests', [text]).messages.slice(0, theirs.length)
      expect(ours).toMatchObject(theirs.map(({ method, line, headers }) => ({ method, line, headers })))
      for (const [n, { body }] of theirs.entries()) expect(ours[n].body.startsWith(body)).toBe(true)
    }),
    { numRuns: 300 },
  )
})

test.each([
  ['a head', `GET / HTTP/1.1\r\n${'A:\r\n'.repeat(70_000)}\r\n`],
  ['an old-style head', `GET / HTTP/1.1\n${'A: b\n'.repeat(70_000)}\n`],
  ['a target', `GET /${'x'.repeat(300_000)}`],
  ['trailers', `PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n${'A:\r\n'.repeat(70_000)}\r\n`],
])('%s past the limit is refused, at once or byte by byte', (_name, text) => {
  for (const pieces of [[text], [...text]])
    expect(read('requests', pieces)).toEqual({ messages: [], isUnreadable: true })
})

test('any number of old-style interim answers are passed over', () => {
  const text = `${'HTTP/1.1 102\nA :\n\n'.repeat(12_000)}HTTP/1.1 200 OK\nContent-Length : 2\n\nok`
  expect(read('answers', [text]).messages).toMatchObject([{ status: 200, body: 'ok' }])
})

test('a reader works on while many others make the parser take more memory', () => {
  const crowd = Array.from({ length: 50_000 }, () => new MessageReader('requests'))
  expect(read('requests', ['GET /a HTTP/1.1\r\n\r\n']).messages).toMatchObject([{ line: '/a' }])
  for (const reader of crowd) reader.close()
})

test.each([
  ['A', 'b\r\nC: d'],
  ['A', 'b\n'],
  ['A', '\u010a'],
  ['A: b\r\nC', 'd'],
  ['', 'b'],
])('the header %j: %j is not written', (name, value) => {
  expect(() => headerLines([name, value])).toThrow('does not allow')
})

test('held bytes are the pieces in order, whatever length was expected', () => {
  fc.assert(
    fc.property(fc.array(fc.uint8Array({ maxLength: 9000, size: 'max' })), fc.nat(20_000), (pieces, expected) => {
      const held = Object.assign(new HeldBytes(), { expected })
      for (const piece of pieces) held.add(Buffer.from(piece))
      expect([held.take().equals(Buffer.concat(pieces)), held.take().length]).toEqual([true, 0])
    }),
    { numRuns: 30 },
  )
})

test("a piece's memory is used again only after it has been recycled, and only once", () => {
  const filled = (text) => pieceOf(Buffer.alloc(20_000, text))
  const [kept, sent, foreign] = [filled('k'), filled('s'), Buffer.alloc(32_768, 'f')]
  for (const piece of [sent, sent, foreign, kept.subarray(1)]) recycle(piece)
  const later = [filled('a'), filled('b'), filled('c')]
  expect(later.filter(({ buffer }) => buffer === sent.buffer)).toHaveLength(1)
  expect([kept, foreign, ...later].map((piece) => piece.toString('latin1', 1, 2))).toEqual([...'kfabc'])
})
