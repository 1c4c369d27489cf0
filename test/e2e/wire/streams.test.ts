import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, expect, test } from 'vitest'
import { answerText, ask, CHUNKED, chunk, dial, OK, requestText } from './raw.ts'
import { sharedSidecar, sharedVendor } from './shared.ts'

const MIB = 2 ** 20
const BLOCK = Buffer.alloc(MIB, 'outrigger')
const vendor = await sharedVendor()
const bulk = createServer().listen(0, '127.0.0.1')
await once(bulk, 'listening')
afterAll(() => void bulk.close().closeAllConnections())
const bulkUrl = `http://127.0.0.1:${bulk.address().port}`

const sidecar = await sharedSidecar({
  api: { url: vendor.url },
  brief: { url: vendor.url, maxBuffer: '1KiB', timeout: { attempt: '1s', total: '1s' }, cache: {} },
  stalls: { url: vendor.url, maxBuffer: '1KiB', timeout: { stall: '500ms' } },
  held: { url: vendor.url, maxBuffer: '32MiB', timeout: { stall: '500ms' } },
  bulk: { url: bulkUrl },
  bulkStalls: { url: bulkUrl, timeout: { stall: '500ms' } },
})
const { port } = sidecar
const EVENTS = answerText('200 OK', ['Content-Type: text/event-stream', CHUNKED])

/** Writes a GiB to `sink`, and tells how far it has got. */
function pour(sink) {
  const progress = { mib: 0 }
  const blocks = function* () {
    for (; progress.mib < 1024; progress.mib++) yield BLOCK
  }
  progress.done = pipeline(Readable.from(blocks(), { objectMode: false }), sink).then(
    () => true,
    () => false,
  )
  return progress
}

async function untilStill(progress) {
  for (let before = -1; before !== progress.mib; await sleep(300)) before = progress.mib
  return progress.mib
}

async function countBytes(stream) {
  let bytes = 0
  for await (const piece of stream) bytes += piece.length
  return bytes
}

test('events come one by one after the head, for longer than any other limit, even on a cached route', async () => {
  vendor.reply = EVENTS
  const caller = dial(port).write(requestText('GET /brief'))
  await caller.until((text) => text.endsWith('\r\n\r\n'))
  for (let n = 0; n < 4; n++) {
    vendor.seen[0].peer.write(chunk(`data: ${n}\n\n`))
    await caller.until((text) => text.includes(`data: ${n}`))
    await sleep(350)
  }
  vendor.seen[0].peer.write('0\r\n\r\n')
  expect((await caller.message()).body).toBe('data: 0\n\ndata: 1\n\ndata: 2\n\ndata: 3\n\n')
})

test('an upload may take longer than any other limit, which runs again once it has ended', async () => {
  for (const [reply, status] of [
    [OK, 200],
    [() => {}, 504],
  ]) {
    vendor.reply = reply
    const caller = dial(port).write(requestText('PUT /brief', ['Content-Length: 4000']))
    for (let n = 0; n < 4; n++) await sleep(350, caller.write('x'.repeat(1000)))
    expect([(await caller.message()).status, vendor.seen.at(-1).body.length]).toEqual([status, 4000])
  }
  expect(vendor.seen).toHaveLength(2)
})

test('a stream that falls silent is cut after stall', async () => {
  vendor.reply = EVENTS + chunk('data: 1\n\n')
  const caller = dial(port).write(requestText('GET /stalls'))
  expect([await caller.message(), caller.text.includes('data: 1')]).toEqual([undefined, true])
  await vendor.seen[0].peer.closed
})

test.each([100, 5000])('a caller that falls silent in a body of %i bytes is told so after stall', async (length) => {
  const answer = await ask(port, `${requestText('POST /stalls', [`Content-Length: ${length}`])}half`)
  expect([answer.status, vendor.seen]).toEqual([504, []])
  expect(answer.body).toContain('timeout.stall')
})

test('a GiB download waits for its reader, and memory stays flat', async () => {
  const before = sidecar.peakMiB()
  const answered = once(request(`${sidecar.url}/bulk`, { agent: false }).end(), 'response')
  const progress = pour((await once(bulk, 'request'))[1])
  const [response] = await answered
  expect(await untilStill(progress)).toBeLessThan(64)
  expect(await countBytes(response)).toBe(1024 * MIB)
  expect(sidecar.peakMiB() - before).toBeLessThan(128)
})

test('a GiB upload waits for its reader, and memory stays flat', async () => {
  const before = sidecar.peakMiB()
  const upload = request(`${sidecar.url}/bulk`, {
    method: 'PUT',
    headers: { 'Content-Length': 1024 * MIB },
    agent: false,
  })
  const progress = pour(upload)
  const [incoming, response] = await once(bulk, 'request')
  expect(await untilStill(progress)).toBeLessThan(64)
  response.end(String(await countBytes(incoming)))
  const [answer] = await once(upload, 'response')
  expect(Number(await answer.toArray())).toBe(1024 * MIB)
  expect(sidecar.peakMiB() - before).toBeLessThan(128)
})

test('a caller that never reads its download is cut after stall, and so is the dependency', async () => {
  const caller = dial(port).write(requestText('GET /bulkStalls'))
  caller.socket.pause()
  expect(await pour((await once(bulk, 'request'))[1]).done).toBe(false)
  caller.socket.destroy()
})

test('a caller that never reads a held answer is cut after stall too', async () => {
  vendor.reply = answerText('200 OK', [], 'x'.repeat(20 * MIB))
  const caller = dial(port).write(requestText('GET /held'))
  await caller.until((text) => text)
  caller.socket.pause()
  await sleep(4000)
  caller.socket.resume()
  expect(await caller.message()).toBeUndefined()
})

test('a dependency that never reads an upload gets a timeout after stall', async () => {
  const upload = request(`${sidecar.url}/bulkStalls`, { method: 'POST', agent: false })
  pour(upload)
  const [{ statusCode, headers }] = await once(upload, 'response')
  expect([statusCode, headers['outrigger-acted']]).toEqual([504, 'maybe'])
  upload.destroy()
})

test('an answer streams back while its upload is still coming', async () => {
  bulk.once('request', (incoming, response) => incoming.pipe(response))
  const upload = request(`${sidecar.url}/bulk`, { method: 'POST', agent: false })
  const sent = pipeline(Readable.from(Array(64).fill(BLOCK)), upload)
  expect(await countBytes((await once(upload, 'response'))[0])).toBe(64 * MIB)
  await sent
})

const REFUSAL = answerText('413 Too Large', [], 'too big')
const EARLY = {
  'stops reading': (peer) => void peer.write(REFUSAL).socket.pause(),
  closes: (peer) => void peer.socket.write(REFUSAL, () => peer.socket.destroy()),
  'closes with no length': (peer) =>
    void peer.socket.write('HTTP/1.0 413 No\r\n\r\ntoo big', () => peer.socket.destroy()),
}

/** As most clients do, it writes the whole request before it reads. */
async function uploadBlindly(start, size, lines) {
  const caller = dial(port)
  caller.socket.pause()
  await new Promise((resolve) => caller.socket.write(requestText(start, lines, 'x'.repeat(size)), resolve))
  caller.socket.resume()
  return caller
}

test.each(Object.keys(EARLY))('a dependency that refuses an upload early and %s is heard', async (way) => {
  Object.assign(vendor, { readsBody: false, reply: EARLY[way] })
  for (const size of [900_000, 20_000_000]) {
    for (const connection of ['close', 'keep-alive']) {
      const caller = await uploadBlindly('POST /api', size, [`Connection: ${connection}`])
      const answer = await caller.message()
      expect([answer?.status, answer?.body, size, connection]).toEqual([413, 'too big', size, connection])
      if (connection === 'keep-alive') expect((await caller.write(requestText('GET /none')).message()).status).toBe(404)
    }
  }
})

test.each([
  ['held', answerText('202 Accepted', [], 'soon')],
  ['held', answerText('204 No Content')],
  ['api', answerText('202 Accepted', ['Connection: close'], 'soon')],
  ['api', `${answerText('200 OK', [CHUNKED])}0\r\n\r\n`],
])('a %s upload arrives whole although the dependency says %j before it reads', async (name, early) => {
  const size = 20_000_000
  async function reply(peer) {
    peer.write(early).socket.pause()
    await sleep(100)
    peer.socket.resume()
  }
  Object.assign(vendor, { readsBody: false, reply })
  const answer = await ask(port, requestText(`POST /${name}`, [], 'x'.repeat(size)))
  const [{ peer }] = vendor.seen
  await peer.closed
  expect([answer.status, peer.text.length]).toEqual([Number(early.slice(9, 12)), size])
})

test('a dependency that says yes early is heard if it closes, and leaves the write in doubt if it never reads', async () => {
  const yes = answerText('202 Accepted', [], 'soon')
  const upload = async (name) => (await uploadBlindly(`POST /${name}`, 20_000_000, [])).message()
  Object.assign(vendor, { readsBody: false, reply: (peer) => void peer.socket.write(yes, () => peer.socket.destroy()) })
  for (const name of ['held', 'api']) expect(await upload(name)).toMatchObject({ status: 202, body: 'soon' })
  vendor.reply = (peer) => void peer.write(yes).socket.pause()
  const stalled = await upload('stalls')
  expect([stalled.status, stalled.header('outrigger-acted')]).toEqual([504, 'maybe'])
})

test("Outrigger's own early refusal of an upload is heard too", async () => {
  for (const [path, line, status] of [
    ['/none', 'A: b', 404],
    ['/api', 'Outrigger-Timeout: x', 400],
  ]) {
    const caller = await uploadBlindly(`POST ${path}`, 20_000_000, ['Connection: close', line])
    expect((await caller.message())?.status).toBe(status)
  }
})
